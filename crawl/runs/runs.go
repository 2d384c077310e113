// Package runs starts the crawler's runs, on schedule or on request, and remembers how the last scheduled one went.
package runs

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/robfig/cron/v3"

	"freshet/crawl"
	"freshet/internal/diskbudget"
	"freshet/internal/i18n"
	"freshet/internal/notify"
	"freshet/internal/timeutil"
)

// Options are what a Runner needs.
type Options struct {
	Crawler  *crawl.Crawler
	Schedule cron.Schedule
	Disk     *diskbudget.Keeper
	// CatchUp returns once searches show what has been stored.
	CatchUp func(context.Context) error
	// Publish returns once searches show a source's pages as they are stored. If that took a build, it returns the version.
	Publish func(ctx context.Context, source string, progress func(string)) (version string, err error)
	// Ended is told of each run that ends.
	Ended func(Run)
}

// Run is a crawl run that has ended.
type Run struct {
	Began, Ended time.Time
	Scheduled    bool
	// Backlog is set if it left something due.
	Backlog bool
	// Err is what stopped it, if anything did.
	Err error
	// Failures counts the scheduled runs in a row that have failed, this one included. A halt is not a failure.
	Failures int

	problems []string
}

// Runner is safe for concurrent use.
type Runner struct {
	opts  Options
	due   notify.Signal
	ticks *timeutil.Timetable
	last  atomic.Pointer[Run]
	step  atomic.Value // string
}

// New returns a Runner whose schedule is not started.
func New(opts Options) *Runner { return &Runner{opts: opts, due: notify.New()} }

// Start starts the schedule's ticks. It comes before Run and Next.
func (r *Runner) Start() (stop func()) {
	r.ticks = timeutil.StartTimetable(r.opts.Schedule, r.Wake)
	return r.ticks.Stop
}

// Next returns when the next scheduled run begins.
func (r *Runner) Next() time.Time { return r.ticks.Next() }

// Wake starts a scheduled run without waiting for its tick.
func (r *Runner) Wake() { r.due.Notify() }

// Last returns the latest scheduled run, or nil if none has ended yet.
func (r *Runner) Last() *Run { return r.last.Load() }

// Step says how far the latest run has come.
func (r *Runner) Step() string {
	step, _ := r.step.Load().(string)
	return step
}

// Run crawls now and at each tick, until ctx ends.
func (r *Runner) Run(ctx context.Context, progress func(string)) {
	r.atEachTick(ctx, func(until time.Time) { r.scheduled(ctx, until, progress) })
}

// atEachTick gives each run a deadline just before the next tick, so that runs never overlap and no tick is skipped.
func (r *Runner) atEachTick(ctx context.Context, run func(until time.Time)) {
	for ctx.Err() == nil {
		next := r.Next()
		margin := min(5*time.Second, r.ticks.After(next).Sub(next)/10) // for the last answers and the audit
		if until := next.Add(-margin); time.Now().Before(until) {
			run(until)
		}
		select {
		case <-r.due:
		case <-ctx.Done():
		}
	}
}

// Now makes one run, and returns once searches show its removals and fast-path pages.
// It fails if public sites were skipped because no contact is set.
func (r *Runner) Now(ctx context.Context, all bool, limit time.Duration, progress func(string)) (crawl.Summary, error) {
	r.opts.Disk.FreeSpace(ctx)
	run, summary := r.crawl(ctx, all, time.Now().Add(limit), progress)
	defer r.opts.Ended(run)
	if problem := r.opts.Disk.Problem(); problem != "" {
		summary.Problems = append(summary.Problems, problem)
	}
	if run.Err != nil {
		return summary, run.Err
	}
	if err := r.opts.CatchUp(ctx); err != nil || !summary.NeedsContact {
		return summary, err
	}
	noContact := errors.New(summary.Problems[0]) // the crawler lists it first
	summary.Problems = summary.Problems[1:]
	return summary, noContact
}

func (r *Runner) crawl(ctx context.Context, all bool, until time.Time, progress func(string)) (Run, crawl.Summary) {
	began := time.Now()
	summary, err := r.opts.Crawler.Scheduler.Run(ctx, crawl.RunOptions{All: all, Until: until, Progress: func(p crawl.Progress) {
		r.step.Store(strings.TrimPrefix(p.String(), "crawling: "))
		progress(p.String())
	}})
	return Run{Began: began, Ended: time.Now(), Backlog: summary.Backlog, Err: err, problems: summary.Problems}, summary
}

func (r *Runner) scheduled(ctx context.Context, until time.Time, progress func(string)) {
	run, summary := r.crawl(ctx, false, until, progress)
	progress("")
	if ctx.Err() != nil {
		return
	}
	run.Scheduled = true
	previous := cmp.Or(r.Last(), &Run{})
	if run.Err != nil && !errors.Is(run.Err, crawl.ErrHalted) { // a halt has an alert of its own
		run.Failures = previous.Failures + 1
		if previous.Failures == 0 || run.Err.Error() != previous.Err.Error() {
			slog.Error("a crawl run stopped", "error", run.Err)
		}
	}
	r.last.Store(&run)
	r.log(summary, previous)
	r.opts.Ended(run)
}

// log tells of each problem once, when it begins. Some site is down on any day, so that gets a warning only
// in the first run, where it is likely to be a mistyped address.
func (r *Runner) log(summary crawl.Summary, previous *Run) {
	if summary.Added+summary.Changed+summary.Removed > 0 {
		slog.Debug("crawled", "requests", summary.Requests, "added", summary.Added, "changed", summary.Changed, "removed", summary.Removed)
	}
	state, _ := r.opts.Crawler.Status.State() // the alerts' next check reports the error
	for _, problem := range summary.Problems {
		switch {
		case slices.Contains(previous.problems, problem):
		case slices.Contains(i18n.Strings(state.Problems), problem) && !previous.Ended.IsZero() && !summary.NeedsContact:
			slog.Debug(problem)
		default:
			slog.Warn(problem)
		}
	}
}
