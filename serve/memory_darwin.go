package serve

import "golang.org/x/sys/unix"

// ownMemoryUse gives the peak, the only resident size that darwin tells without cgo.
func ownMemoryUse() (MemoryUse, error) {
	var usage unix.Rusage
	err := unix.Getrusage(unix.RUSAGE_SELF, &usage)
	return MemoryUse{Resident: usage.Maxrss}, err
}

func memoryLimit(int64) int64 {
	total, _ := unix.SysctlUint64("hw.memsize")
	return int64(total)
}
