package serve

import (
	"testing"

	"golang.org/x/sys/unix"

	"freshet/serve/internal/priority"
	"freshet/serve/servetest"
)

func TestACandidateGivesWayOnlyToALargeVersion(t *testing.T) {
	for pages, want := range map[int]bool{3: false, 1001: true} {
		s := serveOtters(t, pages, new(listLog))
		var candidate *Process
		var err error
		priority.Low(func() { candidate, err = s.Load(t.Context(), s.folder("v1")) })
		if err != nil {
			t.Fatal(err)
		}
		if err := candidate.Warm(t.Context()); err != nil || s.WantsLowPriority() != want || candidate.lowPriority != want {
			t.Errorf("%d pages: needs way %v, candidate behind %v, %v", pages, s.WantsLowPriority(), candidate.lowPriority, err)
		}
		// It could never climb back, and would answer visitors at the release's priority.
		own, _ := unix.Getpriority(unix.PRIO_PROCESS, unix.Getpid())
		pids := servetest.Find(t, Role, s.folder("v1"))
		for _, pid := range pids {
			if its, err := unix.Getpriority(unix.PRIO_PROCESS, pid); err != nil || its != own {
				t.Errorf("%d pages: a search process has priority %d, want %d: %v", pages, its, own, err)
			}
		}
		if len(pids) != 2 {
			t.Errorf("%d search processes", len(pids))
		}
	}
}
