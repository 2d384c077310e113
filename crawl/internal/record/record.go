// Package record does the work before and after a visit. It makes a Job of a frontier entry, and writes the Result to the store: the
// page, the URLs that it names, and the time of the next visit.
package record

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/panics"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/visit"
	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/timeutil"
)

// signInRetry is how long a URL waits when its source cannot sign in. The source's own URL is tried in each run,
// and new credentials make all due at once.
const signInRetry = time.Hour

// Run is what the visits of one run share.
type Run struct {
	DB     *crawldb.DB
	Config config.Config
	// Robots returns an origin's rules as last read.
	Robots func(origin string) (fetch.Rules, bool)
	// Visited, if set, is called once the visit to a page that a feed announced is on the disk.
	Visited func()
	// What falls due after Started waits for the next run, so that every run ends. Until, unless zero, is when to stop.
	Started, Until time.Time

	// The pages so far.
	Added, Changed, Removed atomic.Int64

	known crawldb.KnownURLs

	mu      sync.Mutex
	sources map[string]bool
	refusal string
}

// Sources returns the URLs of the sources that have had a visit.
func (r *Run) Sources() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.sources))
}

// Refusal describes the run's first URL that the address guard refused, or is empty.
func (r *Run) Refusal() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.refusal
}

func (r *Run) noteSource(url string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sources == nil {
		r.sources = map[string]bool{}
	}
	r.sources[url] = true
}

func (r *Run) noteRefusal(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusal = cmp.Or(r.refusal, text)
}

// Visit holds the state of one visit, from planning it to recording its result.
type Visit struct {
	Job visit.Job

	referrer
	run    *Run
	origin *Origin
	result visit.Result
	// page is the result's document, made ready for the store, and links are its links that were not known.
	page  store.Prepared
	links []link
	// repetitive is the Repetitive of their entries.
	repetitive int
	// sitemapChanged says that a sitemap had a URL that was new or had changed.
	sitemapChanged bool
	// followUps are changes to many URLs, which are made after the visit's own transaction.
	followUps []func() error
}

// A step writes what a visit has shown, and sets the entry's next visit.
type step func(crawldb.Tx, *frontier.Entry) error

// Record writes a result. It returns a *Blocked if nothing more can be fetched from the origin for now;
// the URL then stays due, unless it was answered.
func (v *Visit) Record(result visit.Result) error {
	defer v.origin.underWay.Add(-1)
	v.result, v.now = result, result.At
	if blocked := v.blockedWithoutAnswer(); blocked != nil {
		return blocked
	}
	if v.Job.Kind == visit.Page {
		v.entry.CookieRedirect = result.CookieRedirect
	}
	apply := v.apply
	if err := v.prepare(); isOwnFault(err) {
		apply = v.excluding(i18n.FromError(err))
	} else if err != nil {
		return err
	}
	if err := v.commit(apply); err != nil {
		return err
	}
	if blocked := v.blockedByAnswer(); blocked != nil {
		return blocked
	}
	return nil
}

// isOwnFault reports a parser's panic or a damaged record. Either fails one URL's visit, and must not end the run.
func isOwnFault(err error) bool {
	return errors.Is(err, panics.Err) || errors.Is(err, store.ErrDamaged)
}

// prepare does what is too slow or too large for the visit's own transaction.
func (v *Visit) prepare() (err error) {
	defer panics.Catch(&err)
	if kind := v.result.Kind; kind != visit.Unknown {
		if v.result.Outcome != visit.Redirected {
			if err := v.setSourceKind(kind); err != nil {
				return err
			}
		}
		v.entry.Kind = kind
	}
	switch {
	case v.result.Document != nil:
		return v.preparePage()
	case v.result.Sitemap != nil:
		return v.addSitemapItems()
	}
	return nil
}

// apply is the step for a visit that was made.
func (v *Visit) apply(tx crawldb.Tx, e *frontier.Entry) error {
	r := v.result
	switch r.Outcome {
	case visit.Parsed:
		return v.parsed(tx, e)
	case visit.Unchanged:
		return v.unchanged(tx, e)
	case visit.Redirected:
		return v.redirected(tx, e)
	case visit.Gone:
		return v.exclude(tx, e, r.Problem, page.Gone)
	case visit.NotFound:
		return v.absent(tx, e, r.Problem, page.NotFound)
	case visit.Denied:
		return v.absent(tx, e, r.Problem, page.Denied)
	case visit.Challenged:
		return v.challenged(tx, e)
	case visit.Unreadable:
		return v.unreadable(tx, e)
	case visit.ReaderFailed: // our fault is no reason to remove the last copy
		return v.exclude(tx, e, r.Problem, "")
	case visit.Forbidden:
		return v.forbidden(tx, e, r.Response.Rule)
	case visit.Throttled: // the host is paused, and the URL goes to the back of its queue
		e.Due, e.Problem = timeutil.Later(v.now, e.EarliestPoll()), r.Problem
		return nil
	case visit.Paused: // it redirects to another host, which is paused
		e.Due, e.Problem = r.Pause.Until, r.Problem
		return nil
	case visit.NotSignedIn: // that is the source's problem, and no failure of the URL
		wait := signInRetry
		if e.Start {
			wait = backoff(0)
		}
		e.Due, e.Problem = timeutil.Later(v.now.Add(wait), e.EarliestPoll()), r.Problem
		return nil
	case visit.Malformed: // a 304 for this body must not count as a recovery
		e.LastBody = frontier.Body{}
	case visit.NoContact:
		r.Problem = i18n.New("visit.redirects_to_public", "advice", fetch.NoContactAdvice)
	case visit.PrivateAddress:
		if !v.entry.Start {
			v.run.noteRefusal(e.URL + " and any like it are left out: " + r.Problem.String())
		}
	}
	return v.retryLater(tx, e, r.Problem)
}

func (v *Visit) parsed(tx crawldb.Tx, e *frontier.Entry) error {
	if v.Job.Kind == visit.Page && v.result.Kind != visit.Page { // a notice stood in its place until now
		if err := v.run.removePage(tx, e, page.Dropped); err != nil {
			return err
		}
	}
	e.LastBody = frontier.Body{Fingerprint: v.result.Response.Fingerprint, Fetched: v.now}
	switch v.result.Kind {
	case visit.Feed:
		return v.recordFeed(tx, e)
	case visit.Sitemap:
		return v.succeedPartly(tx, e, v.sitemapChanged)
	}
	return v.recordPage(tx, e)
}

// commit runs a step in a transaction, and then the follow-ups that the step has queued.
func (v *Visit) commit(apply step) error {
	if err := v.enterBySitemaps(); err != nil {
		return err
	}
	err := v.db.UpdateWith(v.patience(), func(tx crawldb.Tx) error {
		v.followUps = nil
		return v.write(tx, apply)
	})
	if errors.Is(err, store.ErrDamaged) {
		return v.db.Update(func(tx crawldb.Tx) error {
			return tx.UpdateEntry(v.entry.URL, func(e *frontier.Entry) {
				e.Due, e.Class, e.LastBody, e.Problem = v.now.Add(revisit.Day), frontier.Revisits, frontier.Body{}, i18n.FromError(err)
			})
		})
	}
	if err != nil {
		return err
	}
	for _, followUp := range v.followUps {
		if err := followUp(); err != nil {
			return err
		}
	}
	return nil
}

// patience lets a routine visit wait for others to share its commit, for as long as that holds up no request.
func (v *Visit) patience() crawldb.Patience {
	const longest, fullBatch, perVisit = 100 * time.Millisecond, 64, 5 * time.Millisecond
	switch {
	case v.entry.Class < frontier.Backlog || v.result.Response.URL == "":
		return crawldb.Patience{}
	case v.db.Sources.Access(v.origin.url).Own: // the other half keeps the server busy
		half := v.origin.underWay.Load() / 2
		return crawldb.Patience{For: time.Duration(half) * perVisit, Batch: int(half)}
	}
	return crawldb.Patience{For: min(longest, v.run.Config.Crawl.Delay.Duration/4), Batch: fullBatch} // within the host's pause
}

// write applies a step to the entry as it stands now, since others may have changed it during the visit.
func (v *Visit) write(tx crawldb.Tx, apply step) error {
	current, known := tx.Entry(v.entry.URL)
	if !known {
		return nil
	}
	e, response := current, v.result.Response
	e.Kind, e.CookieRedirect = cmp.Or(v.entry.Kind, e.Kind), v.entry.CookieRedirect
	e.Lasting = slices.Contains([]visit.Outcome{visit.PrivateAddress, visit.NoContact, visit.Forbidden, visit.Unreadable}, v.result.Outcome)
	if response.URL != "" {
		e.Visited, e.Status, e.Rule = v.now, response.Status, response.Rule
		if rules, known := v.run.Robots(v.origin.url); known {
			if allowed, rule := rules.Allowed(e.URL); allowed || v.currentSource().IgnoresRobotsAt(e.URL) {
				e.Forbidden = false
			} else { // robots.txt changed during the visit
				apply = func(tx crawldb.Tx, e *frontier.Entry) error { return v.forbidden(tx, e, rule) }
			}
		}
	}
	if err := v.dropSignedInCopy(tx, &e); err != nil {
		return err
	}
	if err := apply(tx, &e); err != nil {
		return err
	}
	if err := tx.NoteListProblem(e); err != nil {
		return err
	}
	if e.Scheduled() { // one visit in a run is enough, even if the wall clock has been set back
		e.Due = timeutil.Later(e.Due, v.run.Started.Add(1))
	}
	if requeued := current.Requeues != v.entry.Requeues && current.DueNow(); requeued && !v.entry.Forbidden {
		e.Kind, e.Due, e.Class = current.Kind, current.Due, current.Class
		if current.LastBody.Hash == 0 {
			e.LastBody = frontier.Body{}
		}
	}
	for _, finish := range []step{v.resolveAliases, v.updatePriority, v.informTrackers} {
		if err := finish(tx, &e); err != nil {
			return err
		}
	}
	return tx.PutEntry(e)
}

// dropSignedInCopy removes a page that another source has read signed in. Otherwise it would stay as the last good copy when this
// source is shown a login page, and pass to this source's audience.
func (v *Visit) dropSignedInCopy(tx crawldb.Tx, e *frontier.Entry) error {
	if v.db.Sources.Rights() == nil {
		return nil
	}
	l, _, err := tx.Listing(e.URL)
	if before, _ := v.db.Sources.Get(l.Source); err != nil || l.Source == v.source.URL || !before.HadCredentials {
		return err
	}
	return v.run.removePage(tx, e, page.Dropped)
}

// setSourceKind notes what a source has turned out to be. A new site takes over its part of a wider one.
func (v *Visit) setSourceKind(kind visit.Kind) error {
	if !v.entry.Start || v.source.Kind == kind {
		return nil
	}
	v.source.Kind = kind
	err := v.db.Update(func(tx crawldb.Tx) error {
		if kind != visit.Page { // it was counted as one
			if err := tx.Refund(v.entry); err != nil {
				return err
			}
		}
		return tx.UpdateSource(v.source.URL, func(s *crawldb.Source) { s.Kind = kind })
	})
	if err != nil || kind != visit.Page {
		return err
	}
	return v.db.UpdateEach(v.source.Scope(), func(tx crawldb.Tx, e frontier.Entry) error {
		before, _ := v.db.Sources.Get(e.Source)
		if site, _ := v.db.Sources.SiteFor(e.URL); e.Start || !before.IsSite() || site.URL != v.source.URL || e.Source == site.URL {
			return nil
		}
		return tx.Transfer(e, v.source)
	})
}

// currentSource returns the visited source with any changes since the visit was planned.
func (v *Visit) currentSource() crawldb.Source {
	s, _ := v.db.Sources.Get(v.source.URL)
	return s
}
