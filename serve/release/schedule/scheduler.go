// Package schedule decides when a version is built, and starts the builds: at night, early for a new installation or a new
// source, when the fast path is full, and on request. The rules do no I/O; the Scheduler feeds them and stores their state.
package schedule

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"freshet/crawl/runs"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/notify"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/serve/release"
)

var (
	buildStates   = store.NewTable[builds]("schedule")
	sourceChanges = store.NewTable[sourceChange]("schedule.sources")
	overlayStates = store.NewTable[overlay]("schedule.overlay")
)

// Options are what a Scheduler needs.
type Options struct {
	// Dir is the data folder.
	Dir      string
	Store    *store.Store
	Releaser *release.Releaser
	Config   config.Config
	// Changed is called after each build and rollback, whatever came of it.
	Changed func()
	// Prune is called after each release, to delete what only older versions needed.
	Prune func() error
}

// Scheduler is safe for concurrent use. Until Start it builds only on request, as for a command with no daemon.
type Scheduler struct {
	opts  Options
	tick  notify.Signal
	ticks *timeutil.Timetable // nil until Start
	step  atomic.Value        // string

	mu     sync.Mutex
	builds builds
	facts  facts // the latest
}

// New returns a Scheduler that is not started.
func New(opts Options) *Scheduler { return &Scheduler{opts: opts, tick: notify.New()} }

// Start loads the state, and starts the ticks. A build that was missed while the daemon was down becomes due.
func (s *Scheduler) Start() (stop func(), err error) {
	if s.builds, err = buildStates.Load(s.opts.Store, "builds"); err != nil {
		return nil, err
	}
	nightly := s.opts.Config.Schedule.Build.In(s.opts.Config.Timezone)
	s.update(func(b *builds, f facts) {
		if b.missed(f, nightly) {
			s.tick.Notify()
		}
	})
	s.ticks = timeutil.StartTimetable(nightly, s.tick.Notify)
	return s.ticks.Stop, nil
}

func (s *Scheduler) started() bool { return s.ticks != nil }

// Next returns when the next nightly build begins.
func (s *Scheduler) Next() time.Time { return s.ticks.Next() }

// Step says how far the latest build has come.
func (s *Scheduler) Step() string {
	step, _ := s.step.Load().(string)
	return step
}

// Run makes the automatic builds, until ctx ends.
func (s *Scheduler) Run(ctx context.Context, progress func(string)) {
	var overlayLoop sync.WaitGroup
	defer overlayLoop.Wait()
	overlayLoop.Go(func() { s.watchOverlay(ctx, progress) })
	for poll := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-s.tick:
			s.buildIfDue(ctx, true, progress)
		case <-poll:
			if !s.idle() {
				s.buildIfDue(ctx, false, progress)
			}
		}
	}
}

// BuildNow is the operator's build. It reads the settings again, so a change of engine or of a gate needs no restart.
func (s *Scheduler) BuildNow(ctx context.Context, request release.Request, progress func(string)) (release.Outcome, error) {
	if s.started() {
		cfg, err := config.Load(s.opts.Dir)
		if err != nil {
			return release.Outcome{}, err
		}
		s.opts.Releaser.Configure(cfg)
	}
	request.Cause = release.Manual
	return s.build(ctx, request, progress)
}

func (s *Scheduler) build(ctx context.Context, request release.Request, progress func(string)) (release.Outcome, error) {
	defer s.opts.Changed()
	defer progress("")
	request.Progress = func(step string) {
		s.step.Store(step)
		progress("building: " + step)
	}
	outcome, err := s.opts.Releaser.Build(ctx, request)
	if err != nil {
		return outcome, err
	}
	if err := s.opts.Prune(); err != nil {
		slog.Warn("could not forget the pages that were removed long ago", "error", err)
	}
	if s.started() {
		slog.Info("released", "version", outcome.Version, "pages", *outcome.Pages, "seconds", outcome.Seconds, "cause", request.Cause)
	}
	return outcome, nil
}

// BuildForModel releases a version that names the chosen model.
func (s *Scheduler) BuildForModel(ctx context.Context, progress func(string)) (release.Outcome, error) {
	return s.build(ctx, release.Request{Cause: release.NewModel}, progress)
}

// Rollback makes the standby live.
func (s *Scheduler) Rollback(ctx context.Context) (release.Outcome, error) {
	defer s.opts.Changed()
	return s.opts.Releaser.Rollback(ctx)
}

func (s *Scheduler) buildIfDue(ctx context.Context, tick bool, progress func(string)) {
	var cause release.Cause
	var began facts
	s.update(func(b *builds, f facts) {
		if cause, began = b.due(f, tick), f; cause != notDue {
			b.buildStarted()
		}
	})
	if cause == notDue {
		return
	}
	outcome, err := s.build(ctx, release.Request{Cause: cause}, progress)
	if ctx.Err() != nil {
		// A build that the daemon's stop cut short is due again at the next start.
		s.update(func(b *builds, _ facts) { b.Pending = cause == release.First })
		return
	}
	if err != nil && !errors.Is(err, release.ErrHeld) {
		slog.Error("no new version: " + err.Error())
	}
	s.update(func(b *builds, f facts) {
		if worthRetrying(outcome) {
			b.buildFailed(began, cause, f.Now)
		} else {
			b.buildEnded(began)
		}
	})
}

// worthRetrying reports a build that crashed or had no room on the disk: the same pages may do better later.
func worthRetrying(o release.Outcome) bool {
	return o.Kind == journal.BuildFailed ||
		slices.ContainsFunc(o.Failed(), func(v journal.Verdict) bool { return v.Gate == journal.DiskGate })
}

// idle spares an idle daemon the gathering of facts, which reads a manifest and asks the search process.
func (s *Scheduler) idle() bool {
	const stale = time.Minute // a rollback or a page's expiry changes the facts without a new revision
	s.mu.Lock()
	defer s.mu.Unlock()
	revision, err := s.opts.Store.RealRevision()
	return err == nil && revision == s.facts.Revision && time.Since(s.facts.Now) < stale && s.builds.idle(s.facts)
}

// update gathers the facts, lets change act on the state, and saves the state if it differs.
func (s *Scheduler) update(change func(*builds, facts)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f, err := s.gather()
	if err != nil {
		logFailure(err)
		return
	}
	before := s.builds
	s.facts = f
	s.builds.observe(f)
	if change(&s.builds, f); s.builds != before {
		logFailure(s.opts.Store.Update(func(tx *store.Tx) error { return buildStates.Put(tx, "builds", s.builds) }))
	}
}

func (s *Scheduler) gather() (facts, error) {
	revision, err := s.opts.Store.RealRevision()
	if err != nil {
		return facts{}, err
	}
	sources, err := sourceChanges.Load(s.opts.Store, "sources")
	if err != nil {
		return facts{}, err
	}
	refiled, err := s.opts.Store.Refiled()
	if err != nil {
		return facts{}, err
	}
	live := s.opts.Releaser.State()
	return facts{
		Now: time.Now(), Revision: revision, LiveRevision: live.Change, WantedRevision: max(sources.WantedRevision, refiled),
		Built: live.Built, Empty: live.Pages == 0, Building: live.Building,
	}, nil
}

func logFailure(err error) {
	if err != nil {
		slog.Error("keep the build schedule", "error", err)
	}
}

// SourcesChanged has a version built once the sources have been crawled as they are now.
func (s *Scheduler) SourcesChanged() error {
	return s.updateSourceChange(func(c *sourceChange, revision uint64) { c.reset(time.Now(), revision) })
}

// RunEnded is told of every crawl run, with the daemon up or down.
func (s *Scheduler) RunEnded(run runs.Run) {
	if c, err := sourceChanges.Load(s.opts.Store, "sources"); err != nil || !c.At.IsZero() {
		logFailure(s.updateSourceChange(func(c *sourceChange, revision uint64) {
			c.crawlEnded(crawlRun{Began: run.Began, Backlog: run.Backlog || run.Err != nil, Revision: revision})
		}))
	}
	if !s.started() {
		return
	}
	s.update(func(b *builds, f facts) { // after any run, since idle goes by the latest facts
		if run.Scheduled {
			b.crawlEnded(f, run.Backlog)
		}
	})
}

func (s *Scheduler) updateSourceChange(change func(c *sourceChange, revision uint64)) error {
	revision, err := s.opts.Store.RealRevision()
	if err != nil {
		return err
	}
	return s.opts.Store.Update(func(tx *store.Tx) error {
		c, _, err := sourceChanges.Get(tx, "sources")
		if err != nil {
			return err
		}
		change(&c, revision)
		return sourceChanges.Put(tx, "sources", c)
	})
}
