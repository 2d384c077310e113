package record

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/pace"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/internal/scope"
	"freshet/crawl/visit"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Origin plans the visits to one origin in a run. It is safe for concurrent use.
type Origin struct {
	run        *Run
	url        string
	vocabulary scope.Vocabulary
	// underWay counts the visits that are planned and not yet recorded.
	underWay atomic.Int64

	// appliedRobots caches the digest of the robots.txt that ApplyRobots last applied. It is nil until it is read from the store.
	robotsMu      sync.Mutex
	appliedRobots *uint64
}

// Origin begins the work on an origin.
func (r *Run) Origin(url string) *Origin { return &Origin{run: r, url: url} }

// Plan returns the visit for an entry that is due. If no request is needed, it records why and returns nil.
func (o *Origin) Plan(entry frontier.Entry) (*Visit, error) {
	db := o.run.DB
	s, followed := db.Sources.Get(entry.Source)
	if !followed { // it was found while its source was being dropped
		return nil, db.Update(func(tx crawldb.Tx) error { return tx.DropURL(entry.URL) })
	}
	if !s.Render && weburl.HasRoute(entry.URL) { // it is a page no longer
		return nil, db.Update(func(tx crawldb.Tx) error { return errors.Join(tx.Refund(entry), tx.DropURL(entry.URL)) })
	}
	o.run.noteSource(s.URL)
	v := &Visit{referrer: referrer{db, entry, s, db.Now()}, run: o.run, origin: o}
	var skip step
	err := db.View(func(tx crawldb.Tx) (err error) {
		v.Job = v.job(tx)
		skip, err = v.stepWithoutRequest(tx)
		return err
	})
	switch {
	case isOwnFault(err):
		return nil, v.commit(v.excluding(i18n.FromError(err)))
	case err != nil:
		return nil, err
	case skip != nil:
		return nil, v.commit(skip)
	}
	o.underWay.Add(1)
	return v, nil
}

// stepWithoutRequest returns nil if the URL has to be asked for.
func (v *Visit) stepWithoutRequest(tx crawldb.Tx) (step, error) {
	orders, err := tx.OrdersOn(v.entry.URL)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(orders, func(o store.RemovalOrder) bool { return o.Reason == page.Owner && o.Covers(v.entry.URL) }) {
		return v.excluding(i18n.New("visit.left_alone")), nil
	}
	if allowed := v.entry.LastPoll().Hints.Next(v.now); allowed.After(v.now) && !v.entry.DueNow() {
		return func(_ crawldb.Tx, e *frontier.Entry) error { // one of the feed's skipHours has begun since it fell due
			e.Due = allowed
			return nil
		}, nil
	}
	return v.stepToPlainURL(tx)
}

func (v *Visit) job(tx crawldb.Tx) visit.Job {
	e := v.entry
	job := visit.Job{
		URL: e.URL, Kind: e.Kind, Start: e.Start, Last: e.LastBody.Fingerprint, Options: v.source.Options,
		Access: v.db.Sources.AccessFrom(v.source), Until: v.run.Until, SignIn: v.source.Ticket(v.run.Started), Overrule: v.source.Overrule(),
		Priority:     int(min(e.Class, frontier.Backlog)), // revisits and the backlog have one share
		ListExpected: e.Start && e.Kind == visit.Unknown && scope.NamesList(v.source.URL),
		Published:    e.Published, ListWords: e.Depth >= scope.MinCheckedDepth,
		KnownItems: slices.Sorted(maps.Keys(knownItems(e.LastPoll()))),
	}
	if v.source.Render {
		job.Rendering = v.rendering(tx)
	}
	// A server may go on answering 304 after a change, so now and then it gets no validators.
	maxAge := revisit.Week
	if e.Kind == visit.Page && !e.Start {
		maxAge = 3 * revisit.MaxPage
	}
	if v.now.Sub(e.LastBody.Fetched) >= maxAge {
		job.Last.ETag, job.Last.LastModified = nil, ""
	}
	if job.RedirectsBack = e.CookieRedirect; e.Canonical != "" {
		target, _ := tx.Entry(e.Canonical)
		job.RedirectsBack = e.CookieRedirect || (target.Redirects() && target.Canonical == e.URL)
	}
	if e.Start && e.ServedBy != "" { // a domain that has lapsed may now be anybody's
		job.Domains = []string{e.URL, e.ServedBy, cmp.Or(v.source.Agreed, e.URL)}
	}
	return job
}

// Blocked means that nothing more can be fetched from an origin for now.
type Blocked struct {
	Outage crawldb.Outage
	// Paused says that the end of the host's pause is all that stands in the way.
	Paused bool
}

func (b *Blocked) Error() string {
	return "the origin cannot be crawled now: " + b.Outage.Cause.String()
}

func pausedBy(pause *pace.PausedError) *Blocked {
	return &Blocked{Outage: crawldb.Outage{Cause: pause.Why, Until: pause.Until}, Paused: true}
}

// blockedWithoutAnswer returns a Blocked if no request could be sent because of the origin itself, and not because of a host that is
// only linked or redirected to.
func (v *Visit) blockedWithoutAnswer() *Blocked {
	switch r, origin := v.result, v.origin.url; {
	case r.Outcome == visit.NoContact && !v.db.Sources.Access(origin).Private:
		return &Blocked{Outage: crawldb.Outage{NoContact: true}}
	case v.lacksBrowser():
		return &Blocked{Outage: crawldb.Outage{Cause: r.Problem, NoBrowser: true}}
	case r.Outcome == visit.Unreachable && r.Unreachable.Origin == origin && len(v.db.Sources.At(origin)) > 0:
		return &Blocked{Outage: crawldb.Outage{Cause: r.Unreachable.Cause, Until: r.Unreachable.Paused}}
	case r.Outcome == visit.Paused && r.Pause.Host == weburl.Host(origin):
		return pausedBy(r.Pause)
	}
	return nil
}

func (v *Visit) blockedByAnswer() *Blocked {
	switch r := v.result; {
	case weburl.Origin(r.Response.URL) != v.origin.url:
	case r.HostFailing:
		answer := i18n.New("visit.no_answer")
		if r.Response.Status != 0 {
			answer = i18n.Plain(fetch.Response{Status: r.Response.Status}.StatusLine())
		}
		return &Blocked{Outage: crawldb.Outage{Cause: i18n.New("visit.host_failing", "url", v.entry.URL, "answer", answer)}}
	case r.Pause != nil:
		return pausedBy(r.Pause)
	}
	return nil
}
