package daemon

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"freshet/cmd/freshet/internal/release"
	"freshet/cmd/freshet/internal/schedule"
	"freshet/internal/journal"
	"freshet/internal/store"
)

var buildRecords = store.NewTable[schedule.Builds]("schedule")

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
			s.buildTick.Ring()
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
	if err == nil {
		live, before := d.releaser.State(), record.Builds
		facts := schedule.Facts{
			Now: time.Now(), Revision: revision, Released: live.Change,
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
	cause := release.Scheduled
	if occasion == schedule.Early {
		cause = release.First
	}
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
