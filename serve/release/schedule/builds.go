package schedule

import (
	"time"

	"github.com/robfig/cron/v3"

	"freshet/internal/timeutil"
	"freshet/serve/release"
)

const (
	// The first version is promised within 30 s of the first page; the rest of that time is the build's.
	firstBuildAfter = 8 * time.Second
	// retryAfter spaces the builds while no page is searchable, and is the first wait after a failed one.
	retryAfter = 20 * time.Second
	firstDay   = 24 * time.Hour
)

const notDue release.Cause = ""

// facts describe the store and the live version at one moment. The rules read nothing else.
type facts struct {
	Now time.Time
	// Revision is the store's, and LiveRevision the one that the live version was built from.
	Revision, LiveRevision uint64
	// WantedRevision is the store's revision after an added or edited source was crawled, or after pages changed their collection.
	WantedRevision uint64
	// Built is when the live version was built; zero if there is none.
	Built time.Time
	// Empty is set while a search can find no page.
	Empty, Building bool
}

// builds is what the build schedule remembers across restarts.
type builds struct {
	// CoveredUntil is when the last build began. A nightly build that was due before then was not missed.
	CoveredUntil time.Time `json:"settled"`
	FirstPage    time.Time `json:"first_page,omitzero"`
	// RunEnded is set once a crawl run has ended with pages in the store, and CaughtUp once such a run has left no backlog.
	RunEnded bool `json:"run_ended,omitempty"`
	CaughtUp bool `json:"caught_up,omitempty"`
	// Pending asks for a build. It is set when RunEnded or CaughtUp first becomes true, and cleared when a build starts.
	Pending bool `json:"owed,omitempty"`

	tried         time.Time
	triedRevision uint64
	retry         retry
}

// retry is a failed build that is to be tried again.
type retry struct {
	cause  release.Cause
	failed time.Time
	wait   time.Duration
}

// observe notes the daemon's first start and the first page.
func (b *builds) observe(f facts) {
	if b.CoveredUntil.IsZero() {
		b.CoveredUntil = f.Now
		if !f.Empty { // it was crawled and built by hand
			b.CoveredUntil, b.FirstPage, b.RunEnded, b.CaughtUp = f.Built, f.Built, true, true
		}
	}
	if b.FirstPage.IsZero() && f.Revision > 0 {
		b.FirstPage = f.Now
	}
}

// crawlEnded notes the end of a crawl run.
func (b *builds) crawlEnded(f facts, backlog bool) {
	if b.observe(f); b.FirstPage.IsZero() {
		return
	}
	// The first run may stop after seconds, at the next tick, so build again after the run that clears the backlog.
	if !b.RunEnded || (!b.CaughtUp && !backlog && b.inFirstDay(f.Now)) {
		b.Pending = true
	}
	b.RunEnded, b.CaughtUp = true, b.CaughtUp || !backlog
}

// missed reports whether a scheduled build fell due while the daemon was down.
func (b *builds) missed(f facts, schedule cron.Schedule) bool {
	return !schedule.Next(timeutil.Later(b.CoveredUntil, f.Built)).After(f.Now)
}

// due says whether to build now, and why. Tick is set when the nightly schedule has fired.
func (b *builds) due(f facts, tick bool) release.Cause {
	unreleased := f.Revision > max(f.LiveRevision, b.triedRevision)
	b.Pending = b.Pending && unreleased
	if f.Built.After(b.retry.failed) {
		b.retry = retry{}
	}
	switch {
	case tick:
		b.retry = retry{}
		return release.Scheduled
	case b.retry.cause != notDue && !f.Building && f.Now.Sub(b.retry.failed) >= b.retry.wait:
		return b.retry.cause
	case !unreleased || f.Building: // the build in progress may be all that is needed
		return notDue
	case b.Pending:
		return release.First
	case b.sourcesNeedBuild(f):
		return release.NewSource
	case f.Empty && f.Now.Sub(b.FirstPage) >= firstBuildAfter && f.Now.Sub(b.tried) >= retryAfter:
		return release.First
	case !f.Empty && b.inFirstDay(f.Now) && f.Now.Sub(timeutil.Later(f.Built, b.tried)) >= time.Hour:
		return release.First
	}
	return notDue
}

// idle reports that no build can become due merely because time passes. It takes a tick or new facts.
func (b *builds) idle(f facts) bool {
	unreleased := f.Revision > max(f.LiveRevision, b.triedRevision)
	return b.retry.cause == notDue && !b.Pending && !b.sourcesNeedBuild(f) && (!unreleased || !f.Empty && !b.inFirstDay(f.Now))
}

// buildStarted notes that a build starts. A crawl run that ends during it asks for another.
func (b *builds) buildStarted() { b.Pending = false }

// buildEnded notes a build that was released or refused. A refused one is not retried, since the same pages would be refused again.
func (b *builds) buildEnded(atStart facts) {
	b.CoveredUntil, b.tried, b.triedRevision = atStart.Now, atStart.Now, atStart.Revision
	b.retry = retry{}
}

// buildFailed notes a build that crashed or found the disk full. It is tried again, after a pause that doubles each time.
func (b *builds) buildFailed(atStart facts, cause release.Cause, now time.Time) {
	b.tried, b.triedRevision = atStart.Now, atStart.Revision
	b.retry = retry{cause, now, max(retryAfter, 2*b.retry.wait)}
}

func (b *builds) inFirstDay(now time.Time) bool { return now.Sub(b.FirstPage) <= firstDay }

func (b *builds) sourcesNeedBuild(f facts) bool {
	return f.WantedRevision > max(f.LiveRevision, b.triedRevision)
}
