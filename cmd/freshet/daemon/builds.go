package daemon

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"freshet/cmd/freshet/internal/schedule"
	"freshet/crawl"
	"freshet/crawl/source"
	"freshet/internal/journal"
	"freshet/internal/store"
	"freshet/serve/release"
)

var (
	buildRecords  = store.NewTable[schedule.Builds]("schedule")
	sourceChanges = store.NewTable[schedule.SourceChange]("schedule.sources")
)

// buildRecord is the build schedule's memory, which the crawl loop and the build loop share.
type buildRecord struct {
	mu sync.Mutex
	schedule.Builds
	facts schedule.Facts // the latest
}

// recallBuilds loads the schedule's memory, and calls for the build that was missed if there is one.
func (d *Daemon) recallBuilds() error {
	s := d.service
	var err error
	if s.builds.Builds, err = buildRecords.Load(d.store, "builds"); err != nil {
		return err
	}
	d.updateBuilds(func(b *schedule.Builds, f schedule.Facts) {
		if b.Missed(f, d.config.Schedule.Build.In(d.config.Timezone)) {
			s.buildTick.Notify()
		}
	})
	return nil
}

// updateBuilds lets change act on the schedule's memory and the present facts, and saves what it changed.
func (d *Daemon) updateBuilds(change func(*schedule.Builds, schedule.Facts)) {
	record := &d.service.builds
	record.mu.Lock()
	defer record.mu.Unlock()
	revision, err := d.store.RealRevision()
	sources, unread := sourceChanges.Load(d.store, "sources")
	if err = errors.Join(err, unread); err == nil {
		live, before := d.releaser.State(), record.Builds
		facts := schedule.Facts{
			Now: time.Now(), Revision: revision, Released: live.Change, Wanted: sources.Wanted,
			Built: live.Built, Empty: live.Pages == 0, Building: live.Building,
		}
		record.Observe(facts)
		change(&record.Builds, facts)
		record.facts = facts
		if record.Builds != before {
			err = d.store.Update(func(tx *store.Tx) error { return buildRecords.Put(tx, "builds", record.Builds) })
		}
	}
	if err != nil {
		slog.Error("keep the build schedule", "error", err)
	}
}

// addSources is every adding or editing of sources.
func (d *Daemon) addSources(ctx context.Context, additions []source.Config, _ Progress) ([]crawl.Added, error) {
	added, err := d.crawler.Add(ctx, additions)
	if err != nil || !slices.ContainsFunc(added, func(a crawl.Added) bool { return !a.Known || a.Changed }) {
		return added, err
	}
	return added, d.noteSourceChange()
}

// noteSourceChange has a version built once the sources have been crawled as they are now.
func (d *Daemon) noteSourceChange() error {
	return d.updateSourceChange(func(c *schedule.SourceChange, revision uint64) { c.Made(time.Now(), revision) })
}

// noteRun is told of every crawl run that ends, with the daemon up or down.
func (d *Daemon) noteRun(began time.Time, backlog bool) {
	if c, err := sourceChanges.Load(d.store, "sources"); err == nil && c.At.IsZero() {
		return
	}
	err := d.updateSourceChange(func(c *schedule.SourceChange, revision uint64) {
		c.Ran(schedule.Run{Began: began, Backlog: backlog, Revision: revision})
	})
	if err != nil {
		slog.Error("keep the build schedule", "error", err)
	} else if d.service != nil {
		d.updateBuilds(func(*schedule.Builds, schedule.Facts) {}) // the build loop rests on the latest facts
	}
}

func (d *Daemon) updateSourceChange(change func(c *schedule.SourceChange, revision uint64)) error {
	revision, err := d.store.RealRevision()
	if err != nil {
		return err
	}
	return d.store.Update(func(tx *store.Tx) error {
		c, _, err := sourceChanges.Get(tx, "sources")
		if err != nil {
			return err
		}
		change(&c, revision)
		return sourceChanges.Put(tx, "sources", c)
	})
}

// buildWhenDue makes the builds that nobody asks for, until ctx ends.
func (d *Daemon) buildWhenDue(ctx context.Context) {
	poll := time.NewTicker(time.Second)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.service.buildTick:
			d.buildIfDue(ctx, true)
		case <-poll.C:
			if !d.buildsAtRest() {
				d.buildIfDue(ctx, false)
			}
		}
	}
}

// buildsAtRest spares an idle daemon the gathering of facts, which reads a manifest and asks the search process.
func (d *Daemon) buildsAtRest() bool {
	const stale = time.Minute // a rollback or a page's expiry changes the facts without a revision
	record := &d.service.builds
	record.mu.Lock()
	defer record.mu.Unlock()
	revision, err := d.store.RealRevision()
	return err == nil && revision == record.facts.Revision && time.Since(record.facts.Now) < stale && record.Resting(record.facts)
}

func (d *Daemon) buildIfDue(ctx context.Context, tick bool) {
	var occasion schedule.Occasion
	var began schedule.Facts
	d.updateBuilds(func(b *schedule.Builds, f schedule.Facts) {
		if occasion, began = b.Due(f, tick), f; occasion != schedule.NotDue {
			b.Began()
		}
	})
	if occasion == schedule.NotDue {
		return
	}
	cause := map[schedule.Occasion]release.Cause{
		schedule.Nightly: release.Scheduled, schedule.Early: release.First, schedule.NewSource: release.NewSource,
	}[occasion]
	outcome, err := d.build(ctx, release.Request{Cause: cause}, d.service.progress)
	if ctx.Err() != nil {
		// A build that the stop cut short is still owed at the next start.
		d.updateBuilds(func(b *schedule.Builds, _ schedule.Facts) { b.Owed = occasion == schedule.Early })
		return
	}
	if err != nil && !errors.Is(err, release.ErrHeld) {
		slog.Error("no new version: " + err.Error())
	}
	d.updateBuilds(func(b *schedule.Builds, f schedule.Facts) {
		if mayPass(outcome) {
			b.Failed(began, occasion, f.Now)
		} else {
			b.Ended(began)
		}
	})
}

// mayPass reports a build that crashed or had no room on the disk: the same pages may do better later.
func mayPass(o release.Outcome) bool {
	return o.Kind == journal.BuildFailed ||
		slices.ContainsFunc(o.Failed(), func(v journal.Verdict) bool { return v.Gate == journal.DiskGate })
}
