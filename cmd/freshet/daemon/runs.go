package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"freshet/cmd/freshet/internal/schedule"
	"freshet/crawl"
)

// lastRun is how the latest scheduled run ended.
type lastRun struct {
	ended    time.Time
	backlog  bool
	problems []string
	// failures counts the runs in a row that an error has stopped, and cause is the latest such error.
	failures int
	cause    string
}

// scheduledRun is one of the daemon's own crawl runs.
func (d *Daemon) scheduledRun(ctx context.Context, until time.Time) {
	s, began := d.service, time.Now()
	defer d.stirProbe()
	summary, err := d.crawler.Run(ctx, crawl.RunOptions{
		Until:    until,
		Progress: func(p crawl.Progress) { s.progress(p.String()) },
	})
	s.progress("")
	if ctx.Err() != nil {
		return
	}
	before := cmp.Or(s.lastRun.Load(), &lastRun{})
	run := &lastRun{ended: time.Now(), backlog: summary.Backlog, problems: summary.Problems}
	if err != nil && !errors.Is(err, crawl.ErrHalted) { // a halt is a trouble of its own
		if run.failures, run.cause = before.failures+1, err.Error(); run.cause != before.cause {
			slog.Error("a crawl run stopped", "error", err)
		}
	}
	s.lastRun.Store(run)
	d.logRun(summary, before)
	d.noteRun(began, summary.Backlog || err != nil)
	d.updateBuilds(func(b *schedule.Builds, f schedule.Facts) { b.Ran(f, summary.Backlog) })
}

// logRun tells of each problem once, when it begins. On any day some site is down, so that earns a warning only
// in the first run, where it is likely to be a mistyped address.
func (d *Daemon) logRun(summary crawl.Summary, before *lastRun) {
	if summary.Added+summary.Changed+summary.Removed > 0 {
		slog.Debug("crawled", "requests", summary.Requests, "added", summary.Added, "changed", summary.Changed, "removed", summary.Removed)
	}
	sites, _ := d.crawler.State() // the next survey meets the same error, and reports it
	for _, problem := range summary.Problems {
		switch {
		case slices.Contains(before.problems, problem):
		case slices.Contains(sites.Problems, problem) && !before.ended.IsZero() && !summary.NeedsContact:
			slog.Debug(problem)
		default:
			slog.Warn(problem)
		}
	}
}
