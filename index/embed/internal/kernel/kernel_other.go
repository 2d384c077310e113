//go:build !amd64

package kernel

func fastest() routines { return portable }
