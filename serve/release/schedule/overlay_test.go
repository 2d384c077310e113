package schedule

import (
	"testing"
	"time"
)

func TestAnOverlayThatIsAlwaysFullIsBuiltHourly(t *testing.T) {
	var record overlay
	start, builds := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC), 0
	for now := start; now.Before(start.Add(24 * time.Hour)); now = now.Add(time.Minute) {
		if record.due(now, false) {
			t.Fatal("a build is due though the overlay has room")
		}
		if record.due(now, true) {
			record.Tried, builds = now, builds+1
		}
	}
	if builds != 24 {
		t.Errorf("%d builds in a day", builds)
	}
}
