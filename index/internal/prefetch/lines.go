//go:build amd64 || arm64

package prefetch

import "unsafe"

// lines prefetches each cache line that holds one of so many bytes. It reads nothing, so no address can make it fail.
//
//go:noescape
func lines(start unsafe.Pointer, size uintptr)
