package runs

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"freshet/internal/config"
)

func TestRunsWithABacklogNeitherOverlapNorGetSkipped(t *testing.T) {
	for line, second := range map[string]time.Duration{"*/10 * * * *": 7 * time.Minute, "@every 10m": 10 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(3 * time.Minute)
			began := time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour-time.Minute)
			defer cancel()
			r := New(Options{Schedule: config.MustCron(line).In(config.Zone{Location: time.UTC})})
			defer r.Start()()

			var starts []time.Duration
			r.atEachTick(ctx, func(until time.Time) {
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
