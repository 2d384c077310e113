package serve

import "golang.org/x/sys/unix"

// ownFootprint gives the peak, the only resident size that darwin tells without cgo.
func ownFootprint() (Footprint, error) {
	var usage unix.Rusage
	err := unix.Getrusage(unix.RUSAGE_SELF, &usage)
	return Footprint{Resident: usage.Maxrss}, err
}

func roomBeside(int64) int64 {
	total, _ := unix.SysctlUint64("hw.memsize")
	return int64(total)
}
