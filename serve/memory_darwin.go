package serve

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// ownMemory goes by Go's own accounts, since without cgo darwin does not tell mapped files from the rest.
func ownMemory() (int64, error) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.Sys - stats.HeapReleased), nil
}

func memoryLimit(int64) int64 {
	total, _ := unix.SysctlUint64("hw.memsize")
	return int64(total)
}
