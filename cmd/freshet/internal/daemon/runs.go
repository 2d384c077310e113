package daemon

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"freshet/cmd/freshet/internal/schedule"
	"freshet/crawl"
)

// scheduledRun is one of the daemon's own crawl runs. It tells of each problem once, when it begins.
func (d *Daemon) scheduledRun(ctx context.Context, until time.Time) {
	s := d.service
	defer d.stirProbe()
	summary, err := d.crawler.Run(ctx, crawl.RunOptions{
		Until:    until,
		Progress: func(p crawl.Progress) { s.progress(p.String()) },
	})
	s.progress("")
	if ctx.Err() != nil {
		return
	}
	problems := summary.Problems
	if err != nil {
		problems = append(problems, err.Error())
	}
	if summary.Added+summary.Changed+summary.Removed > 0 {
		slog.Info("crawled: " + summary.String())
	}
	for _, problem := range problems {
		if !slices.Contains(s.problems, problem) {
			slog.Warn(problem)
		}
	}
	s.problems = problems
	s.runError.Store(nil)
	if err != nil && !errors.Is(err, crawl.ErrHalted) {
		s.runError.Store(new("The last crawl run stopped: " + err.Error()))
	}
	d.updateBuilds(func(b *schedule.Builds, f schedule.Facts) { b.Ran(f, summary.Backlog) })
}
