package priority

import (
	"time"

	"golang.org/x/sys/unix"
)

const (
	// steps of nice leave the work a tenth of a contested core. SCHED_IDLE would let steady traffic put it off for ever.
	steps = 10
	// Since Linux 6.12 a thread that wakes interrupts one that has asked for a longer slice. The default is at most 3 ms.
	slice = 4 * time.Millisecond
)

func onMainThread() bool { return unix.Gettid() == unix.Getpid() }

// lowerThread leaves the thread as it is where a sandbox forbids the calls.
func lowerThread() {
	if attr, err := unix.SchedGetAttr(0, 0); err == nil {
		attr.Policy, attr.Priority, attr.Nice, attr.Runtime = unix.SCHED_BATCH, 0, min(attr.Nice+steps, 19), uint64(slice)
		_ = unix.SchedSetAttr(0, attr, 0)
	}
}
