package schedule

import (
	"testing"
	"time"

	"freshet/serve/release"
)

func TestNoBuildFallsDueWhileTheScheduleRests(t *testing.T) {
	now, resting := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), 0
	const news, empty, owed, young, failed, all = 1, 2, 4, 8, 16, 32
	for state := range all {
		f := facts{Now: now, Revision: uint64(5 + state&news), LiveRevision: 5, Built: now, Empty: state&empty != 0}
		b := builds{CoveredUntil: now, FirstPage: now.Add(-2 * firstDay), Pending: state&owed != 0}
		if state&young != 0 {
			b.FirstPage = now
		}
		if state&failed != 0 {
			b.buildFailed(f, release.Scheduled, now.Add(time.Second))
		}
		if !b.idle(f) {
			continue
		}
		resting++
		for _, later := range []time.Duration{0, time.Minute, 2 * time.Hour, 3 * firstDay} {
			if f.Now = now.Add(later); b.due(f, false) != notDue {
				t.Errorf("state %05b rests, but a build is due after %s", state, later)
			}
		}
	}
	// With no news, and with news that waits for the night.
	if resting != 5 {
		t.Errorf("%d states rest", resting)
	}
}
