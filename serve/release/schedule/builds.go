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

// facts are what the rules decide from.
type facts struct {
	Now time.Time
	// Revision is the store's, and Released the one that the live version was built from.
	Revision, Released uint64
	// Wanted is the revision that a change of sources wants released.
	Wanted uint64
	// Built is when the live version was built; zero if there is none.
	Built time.Time
	// Empty is set while a search can find no page.
	Empty, Building bool
}

// builds is what the build schedule remembers across restarts.
type builds struct {
	// Settled is the time up to which no scheduled build is owed.
	Settled   time.Time `json:"settled"`
	FirstPage time.Time `json:"first_page,omitzero"`
	// RunEnded and CaughtUp are set by the first run with pages to end, and by the first that left no backlog.
	RunEnded bool `json:"run_ended,omitempty"`
	CaughtUp bool `json:"caught_up,omitempty"`
	// Owed is set when one of those runs has ended and no build has followed.
	Owed bool `json:"owed,omitempty"`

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
	if b.Settled.IsZero() {
		b.Settled = f.Now
		if !f.Empty { // it was crawled and built by hand
			b.Settled, b.FirstPage, b.RunEnded, b.CaughtUp = f.Built, f.Built, true, true
		}
	}
	if b.FirstPage.IsZero() && f.Revision > 0 {
		b.FirstPage = f.Now
	}
}

// ran notes the end of a crawl run.
func (b *builds) ran(f facts, backlog bool) {
	if b.observe(f); b.FirstPage.IsZero() {
		return
	}
	// A tick may cut the first run after seconds, so the run that catches up earns a build too.
	if !b.RunEnded || (!b.CaughtUp && !backlog && b.inFirstDay(f.Now)) {
		b.Owed = true
	}
	b.RunEnded, b.CaughtUp = true, b.CaughtUp || !backlog
}

// missed reports whether a scheduled build fell due while the daemon was down.
func (b *builds) missed(f facts, schedule cron.Schedule) bool {
	return !schedule.Next(timeutil.Later(b.Settled, f.Built)).After(f.Now)
}

// due says whether to build now, and why. Tick is set when the nightly schedule has fired.
func (b *builds) due(f facts, tick bool) release.Cause {
	news := f.Revision > max(f.Released, b.triedRevision)
	b.Owed = b.Owed && news
	if f.Built.After(b.retry.failed) {
		b.retry = retry{}
	}
	switch {
	case tick:
		b.retry = retry{}
		return release.Scheduled
	case b.retry.cause != notDue && !f.Building && f.Now.Sub(b.retry.failed) >= b.retry.wait:
		return b.retry.cause
	case !news || f.Building: // the build in progress may be all that is needed
		return notDue
	case b.Owed:
		return release.First
	case b.wants(f):
		return release.NewSource
	case f.Empty && f.Now.Sub(b.FirstPage) >= firstBuildAfter && f.Now.Sub(b.tried) >= retryAfter:
		return release.First
	case !f.Empty && b.inFirstDay(f.Now) && f.Now.Sub(timeutil.Later(f.Built, b.tried)) >= time.Hour:
		return release.First
	}
	return notDue
}

// idle reports that only a tick, or other facts, can make a build due: the passing of time cannot.
func (b *builds) idle(f facts) bool {
	news := f.Revision > max(f.Released, b.triedRevision)
	return b.retry.cause == notDue && !b.Owed && !b.wants(f) && (!news || !f.Empty && !b.inFirstDay(f.Now))
}

// began notes that a build starts. A run that ends during it earns another.
func (b *builds) began() { b.Owed = false }

// ended notes a build that began with the given facts, released or not: trying again at once would change nothing.
func (b *builds) ended(began facts) {
	b.Settled, b.tried, b.triedRevision = began.Now, began.Now, began.Revision
	b.retry = retry{}
}

// failed notes a build that crashed or found the disk full. It is tried again, ever more seldom.
func (b *builds) failed(began facts, cause release.Cause, now time.Time) {
	b.tried, b.triedRevision = began.Now, began.Revision
	b.retry = retry{cause, now, max(retryAfter, 2*b.retry.wait)}
}

func (b *builds) inFirstDay(now time.Time) bool { return now.Sub(b.FirstPage) <= firstDay }

func (b *builds) wants(f facts) bool { return f.Wanted > max(f.Released, b.triedRevision) }
