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
	normal := nice(t, 0)
	for range 3 {
		var low, within int
		Low(func() {
			low = nice(t, 0)
			Normal(func() { within = nice(t, 0) })
		})
		if after, process := nice(t, 0), nice(t, unix.Getpid()); low != min(normal+niceSteps, 19) || within != normal || after != normal || process != normal {
			t.Errorf("nice is %d behind, %d within, %d after and %d for the process; it was %d", low, within, after, process, normal)
		}
	}
}
