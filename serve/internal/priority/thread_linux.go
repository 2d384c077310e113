package priority

import (
	"time"

	"golang.org/x/sys/unix"
)

const (
	// niceSteps leave the work a tenth of a contested core. With SCHED_IDLE, steady traffic could put it off for ever.
	niceSteps = 10
	// Since Linux 6.12, a thread that wakes up interrupts one that has asked for a longer time slice. The default is at most 3 ms.
	slice = 4 * time.Millisecond
)

func onMainThread() bool { return unix.Gettid() == unix.Getpid() }

// lowerThread leaves the thread as it is where a sandbox forbids the calls.
func lowerThread() {
	if attr, err := unix.SchedGetAttr(0, 0); err == nil {
		attr.Policy, attr.Priority, attr.Nice, attr.Runtime = unix.SCHED_BATCH, 0, min(attr.Nice+niceSteps, 19), uint64(slice)
		_ = unix.SchedSetAttr(0, attr, 0)
	}
}
