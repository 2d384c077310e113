//go:build !linux

package priority

func onMainThread() bool { return false }

func lowerThread() {}
