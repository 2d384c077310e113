package priority

import (
	"testing"

	"golang.org/x/sys/unix"
)

func nice(t *testing.T, thread int) int {
	value, err := unix.Getpriority(unix.PRIO_PROCESS, thread)
	if err != nil {
		t.Error(err)
	}
	return 20 - value
}

func TestOnlyTheWorkFallsBehind(t *testing.T) {
	if _, err := unix.SchedGetAttr(0, 0); err != nil {
		t.Skip("the system keeps its scheduler to itself:", err)
	}
	usual := nice(t, 0)
	for range 3 {
		var behind, within int
		Behind(func() {
			behind = nice(t, 0)
			Usual(func() { within = nice(t, 0) })
		})
		if after, process := nice(t, 0), nice(t, unix.Getpid()); behind != min(usual+steps, 19) || within != usual || after != usual || process != usual {
			t.Errorf("nice is %d behind, %d within, %d after and %d for the process; it was %d", behind, within, after, process, usual)
		}
	}
}
