package schedule

import (
	"time"

	"github.com/robfig/cron/v3"

	"freshet/internal/timeutil"
)

const (
	// The first version is promised within 30 s of the first page; the rest of that time is the build's.
	firstBuildAfter = 8 * time.Second
	// retryAfter spaces the builds that try to end a time without a page to find.
	retryAfter = 20 * time.Second
	firstDay   = 24 * time.Hour
)

// Occasion is why a build is due.
type Occasion int

// The occasions for a build that nobody asked for.
const (
	NotDue Occasion = iota
	// Nightly is the scheduled build, on time or made up after a stop.
	Nightly
	// Early builds spare a new installation the wait for the night.
	Early
	// NewSource builds do the same for a source that was added or edited.
	NewSource
)

// Facts is how the installation stands.
type Facts struct {
	Now time.Time
	// Revision is the store's, and Released the one that the live version was built from.
	Revision, Released uint64
	// Wanted is that of the SourceChange.
	Wanted uint64
	// Built is when the live version was built; zero if there is none.
	Built time.Time
	// Empty is set while a search can find no page.
	Empty, Building bool
}

// Builds is what the build schedule remembers across restarts.
type Builds struct {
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

// retry is a build that failed for a cause that may pass.
type retry struct {
	occasion Occasion
	failed   time.Time
	wait     time.Duration
}

// Observe notes the daemon's first start and the first page.
func (b *Builds) Observe(f Facts) {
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

// Ran notes the end of a crawl run.
func (b *Builds) Ran(f Facts, backlog bool) {
	if b.Observe(f); b.FirstPage.IsZero() {
		return
	}
	// A tick may cut the first run after seconds, so the run that catches up earns a build too.
	if !b.RunEnded || (!b.CaughtUp && !backlog && b.inFirstDay(f.Now)) {
		b.Owed = true
	}
	b.RunEnded, b.CaughtUp = true, b.CaughtUp || !backlog
}

// Missed reports whether a scheduled build fell due while the daemon was down.
func (b *Builds) Missed(f Facts, schedule cron.Schedule) bool {
	return !schedule.Next(timeutil.Later(b.Settled, f.Built)).After(f.Now)
}

// Due says whether to build now. Tick is set when the schedule has called.
func (b *Builds) Due(f Facts, tick bool) Occasion {
	news := f.Revision > max(f.Released, b.triedRevision)
	b.Owed = b.Owed && news
	if f.Built.After(b.retry.failed) {
		b.retry = retry{}
	}
	switch {
	case tick:
		b.retry = retry{}
		return Nightly
	case b.retry.occasion != NotDue && !f.Building && f.Now.Sub(b.retry.failed) >= b.retry.wait:
		return b.retry.occasion
	case !news || f.Building: // the build in progress may be all that is needed
		return NotDue
	case b.Owed:
		return Early
	case b.wants(f):
		return NewSource
	case f.Empty && f.Now.Sub(b.FirstPage) >= firstBuildAfter && f.Now.Sub(b.tried) >= retryAfter:
		return Early
	case !f.Empty && b.inFirstDay(f.Now) && f.Now.Sub(timeutil.Later(f.Built, b.tried)) >= time.Hour:
		return Early
	}
	return NotDue
}

// Resting reports that only a tick, or other facts, can make a build due: the passing of time cannot.
func (b *Builds) Resting(f Facts) bool {
	news := f.Revision > max(f.Released, b.triedRevision)
	return b.retry.occasion == NotDue && !b.Owed && !b.wants(f) && (!news || !f.Empty && !b.inFirstDay(f.Now))
}

// Began notes that a build starts. A run that ends during it earns another.
func (b *Builds) Began() { b.Owed = false }

// Ended notes a build that began with the given facts, released or not: trying again at once would change nothing.
func (b *Builds) Ended(began Facts) {
	b.Settled, b.tried, b.triedRevision = began.Now, began.Now, began.Revision
	b.retry = retry{}
}

// Failed notes a build that crashed or found the disk full. It is tried again, ever more seldom.
func (b *Builds) Failed(began Facts, occasion Occasion, now time.Time) {
	b.tried, b.triedRevision = began.Now, began.Revision
	b.retry = retry{occasion, now, max(retryAfter, 2*b.retry.wait)}
}

func (b *Builds) inFirstDay(now time.Time) bool { return now.Sub(b.FirstPage) <= firstDay }

func (b *Builds) wants(f Facts) bool { return f.Wanted > max(f.Released, b.triedRevision) }
