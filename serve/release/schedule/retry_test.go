package schedule

import (
	"slices"
	"testing"
	"time"
)

func TestAFailedBuildIsTriedAgainEverMoreSeldomUntilOneIsLive(t *testing.T) {
	start := time.Date(2026, 3, 1, 1, 10, 0, 0, time.UTC)
	f := facts{Revision: 9, LiveRevision: 5, Built: start.Add(-48 * time.Hour)}
	var b builds
	var tries []int
	for second := range 1000 {
		f.Now = start.Add(time.Duration(second) * time.Second)
		if second == 200 { // the operator builds
			f.Built, f.LiveRevision = f.Now, f.Revision
		}
		b.observe(f)
		if cause := b.due(f, second == 0); cause != notDue {
			tries = append(tries, second)
			b.buildFailed(f, cause, f.Now)
		}
	}
	if want := []int{0, 20, 60, 140}; !slices.Equal(tries, want) {
		t.Errorf("tried at seconds %v, want %v", tries, want)
	}
}
