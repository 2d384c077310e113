package schedule

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"freshet/internal/config"
	"freshet/internal/notify"
)

var utc = config.Zone{Location: time.UTC}

func TestRunsWithABacklogNeitherOverlapNorGetSkipped(t *testing.T) {
	for line, second := range map[string]time.Duration{"*/10 * * * *": 7 * time.Minute, "@every 10m": 10 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(3 * time.Minute)
			began := time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour-time.Minute)
			defer cancel()
			trigger := notify.New()
			ticks := Start(config.MustCron(line).In(utc), trigger)
			defer ticks.Stop()

			var starts []time.Duration
			Crawls(ctx, ticks, trigger, func(until time.Time) {
				starts = append(starts, time.Since(began))
				time.Sleep(time.Until(until))
			})
			for i, start := range starts[1:] {
				if want := second + time.Duration(i)*10*time.Minute; start != want {
					t.Fatalf("%s: run %d began after %s, want %s", line, i+1, start, want)
				}
			}
			if starts[0] != 0 || len(starts) < 144 {
				t.Errorf("%s: %d runs, the first after %s", line, len(starts), starts[0])
			}
		})
	}
}

// simulate plays so many seconds of a new installation, and returns the seconds at which it built.
func simulate(seconds int, each func(second int, b *Builds, f *Facts)) (builds []int) {
	var b Builds
	f := Facts{Now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC), Empty: true}
	for second := range seconds {
		each(second, &b, &f)
		if b.Observe(f); b.Due(f, false) != NotDue {
			b.Began()
			b.Ended(f)
			f.Built, f.Released, f.Empty = f.Now, f.Revision, false
			builds = append(builds, second)
		}
		f.Now = f.Now.Add(time.Second)
	}
	return builds
}

func TestANewInstallationBuildsAtOnceAfterItsFirstRunAndHourlyForADay(t *testing.T) {
	got := simulate(3*86400, func(second int, b *Builds, f *Facts) {
		if second >= 100 {
			f.Revision++
		}
		if second%600 == 595 {
			b.Ran(*f, true)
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
	got := simulate(86400, func(second int, b *Builds, f *Facts) {
		if second == 1000 {
			f.Revision = 40
		}
		if second%600 == 402 {
			b.Ran(*f, false)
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
		b := Builds{Settled: evening}
		if got := b.Missed(Facts{Now: evening.Add(c.down), Built: evening.Add(c.built)}, nightly); got != c.want {
			t.Errorf("%s: got %t", c.why, got)
		}
	}
}
