package schedule

import (
	"slices"
	"testing"
	"time"

	"freshet/internal/config"
)

var utc = config.Zone{Location: time.UTC}

// simulate plays so many seconds of a new installation, and returns the seconds at which it built.
func simulate(seconds int, each func(second int, b *builds, f *facts)) (built []int) {
	var b builds
	f := facts{Now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC), Empty: true}
	for second := range seconds {
		each(second, &b, &f)
		if b.observe(f); b.due(f, false) != notDue {
			b.buildStarted()
			b.buildEnded(f)
			f.Built, f.LiveRevision, f.Empty = f.Now, f.Revision, false
			built = append(built, second)
		}
		f.Now = f.Now.Add(time.Second)
	}
	return built
}

func TestANewInstallationBuildsAtOnceAfterItsFirstRunAndHourlyForADay(t *testing.T) {
	got := simulate(3*86400, func(second int, b *builds, f *facts) {
		if second >= 100 {
			f.Revision++
		}
		if second%600 == 595 {
			b.crawlEnded(*f, true)
		}
	})
	want := []int{108}
	for hour := range 24 {
		want = append(want, 595+hour*3600)
	}
	if !slices.Equal(got, want) {
		t.Errorf("built at %v, want %v", got, want)
	}
}

func TestNothingIsBuiltWhileNoPageArrives(t *testing.T) {
	got := simulate(86400, func(second int, b *builds, f *facts) {
		if second == 1000 {
			f.Revision = 40
		}
		if second%600 == 402 {
			b.crawlEnded(*f, false)
		}
	})
	if !slices.Equal(got, []int{1002}) {
		t.Errorf("built at %v", got)
	}
}

func TestOnlyAMissedNightIsMadeUp(t *testing.T) {
	nightly := config.MustCron("10 1 * * *").In(utc)
	evening := time.Date(2026, 3, 1, 22, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		why         string
		down, built time.Duration
		want        bool
	}{
		{"back before the night", 3 * time.Hour, 0, false},
		{"down over the night", 4 * time.Hour, 0, true},
		{"built by hand since", 9 * time.Hour, 8 * time.Hour, false},
	} {
		b := builds{CoveredUntil: evening}
		if got := b.missed(facts{Now: evening.Add(c.down), Built: evening.Add(c.built)}, nightly); got != c.want {
			t.Errorf("%s: got %t", c.why, got)
		}
	}
}
