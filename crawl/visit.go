package crawl

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/panics"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/internal/sitemap"
	"freshet/internal/guard"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// visit is one look at one URL: the request and the reading outside any transaction, then one outcome inside.
type visit struct {
	*lane
	// entry is as it stood when the visit began.
	entry    frontier.Entry
	source   source
	response fetch.Response
	now      time.Time
	// topic is what the document says of its hubs, if it has been read.
	topic *Topic
	// lease counts the body of the response against the fetcher's memory.
	lease fetch.Lease
	// afterwards is work on many URLs, which the outcome leaves until it has been written.
	afterwards func() error
}

// outcome writes what a visit has shown, and sets the entry's next visit.
type outcome func(*store.Tx, *frontier.Entry) error

// visit returns an error if the lane cannot go on. The URL then stays due, unless it was answered.
func (l *lane) visit(ctx context.Context, entry frontier.Entry) error {
	s, followed := l.sources.get(entry.Source)
	if !followed { // it was found while its source was being dropped
		return l.write(func(tx *store.Tx) error { return l.forget(tx, entry) })
	}
	v := &visit{lane: l, entry: entry, source: s}
	err := v.perform(ctx)
	switch err = cmp.Or(l.sweep(), err); {
	case err != nil || weburl.Origin(v.response.URL) != l.origin:
		return err
	case v.response.Failing:
		return &fetch.UnreachableError{Origin: l.origin, Cause: "one request after another fails, the last for " + entry.URL + v.lastAnswer()}
	case v.response.Paused != nil:
		return v.response.Paused
	}
	return nil
}

func (v *visit) perform(ctx context.Context) error {
	defer v.lease.Release()
	v.visited.Store(v.source.URL, true)
	result, err := v.look(ctx)
	if errors.Is(err, panics.Err) || errors.Is(err, store.ErrDamaged) {
		result, err = v.exclude(err.Error(), ""), nil
	}
	if err != nil {
		return err
	}
	if err := v.passFrontPage(); err != nil {
		return err
	}
	err = v.write(func(tx *store.Tx) error { return v.record(tx, result) })
	if errors.Is(err, store.ErrDamaged) { // one bad record must not end every run
		return v.write(func(tx *store.Tx) error { return v.postponeDamaged(tx, err) })
	}
	if err != nil || v.afterwards == nil {
		return err
	}
	return v.afterwards()
}

func (v *visit) postponeDamaged(tx *store.Tx, damage error) error {
	return v.amend(tx, v.entry.URL, func(e *frontier.Entry) {
		e.Due, e.Class, e.Copy, e.Problem = v.now.Add(revisit.Day), frontier.Revisits, frontier.Copy{}, damage.Error()
	})
}

func (v *visit) lastAnswer() string {
	if v.response.Status == 0 {
		return ", with no answer"
	}
	return ", with " + v.response.StatusLine()
}

func (v *visit) look(ctx context.Context) (_ outcome, err error) {
	defer panics.Catch(&err)
	v.now = v.wall()
	if optedOut, err := v.optedOut(); optedOut || err != nil {
		return v.exclude("its owner has asked for it to be left alone", ""), err
	}
	if poll := v.entry.Poll; poll != nil && !v.entry.DueNow() && poll.Hints.Next(v.now).After(v.now) {
		return v.skip, nil
	}
	if plain, err := v.plainAddress(); plain != "" || err != nil {
		return v.retire(plain), err
	}
	request := v.request(v.entry.URL, v.validators())
	err = v.fetch(ctx, request)
	v.now = v.wall()
	if err != nil {
		return v.failure(err)
	}
	conditional := request.ETag != "" || request.LastModified != ""
	switch status := v.response.Status; {
	case v.response.Location() != "":
		return v.redirect(v.response.Location(), v.response.Permanent() && v.response.URL == v.entry.URL), nil
	case status == http.StatusNotModified && conditional, status/100 == 2 && v.hash() == v.entry.Copy.Hash:
		return v.unchanged, nil
	case status == http.StatusOK || status == http.StatusNonAuthoritativeInfo:
		return v.read(ctx)
	case status == http.StatusGone:
		return v.exclude("it answers 410 Gone", page.Gone), nil
	case status == http.StatusNotFound:
		return v.absent(v.answer(), page.NotFound), nil
	case status == http.StatusNoContent:
		return v.unreadable(v.answer()), nil
	case slices.Contains(denials, status):
		return v.denied(ctx)
	case status == http.StatusTooManyRequests || (status == http.StatusServiceUnavailable && v.response.Header.Get("Retry-After") != ""):
		return v.postpone, nil
	}
	return v.setback(v.answer()), nil
}

func (v *visit) answer() string { return "it answers " + v.response.StatusLine() }

// validators returns those of the last copy, but now and then none: a server may go on answering 304 after a change.
func (v *visit) validators() frontier.Copy {
	longest := revisit.Week
	if v.entry.Kind == frontier.Page && !v.entry.Start {
		longest = 3 * revisit.MaxPage
	}
	if v.now.Sub(v.entry.Copy.Fetched) >= longest {
		return frontier.Copy{}
	}
	return v.entry.Copy
}

func (v *visit) optedOut() (optedOut bool, err error) {
	err = v.store.View(func(tx *store.Tx) error {
		if _, ordered, err := tx.OrderFor(v.entry.URL); !ordered {
			return err
		}
		orders, err := tx.Orders()
		optedOut = slices.ContainsFunc(orders, func(o store.Order) bool {
			return o.Reason == page.Owner && o.Covers(v.entry.URL)
		})
		return err
	})
	return optedOut, err
}

func (v *visit) request(url string, last frontier.Copy) fetch.Request {
	accept := mayBeDocument
	if v.entry.Kind == frontier.Page && !v.entry.Start {
		accept = extract.Readable
	}
	return fetch.Request{
		URL: url, Access: v.sources.accessFor(v.source), Accept: accept, Until: v.until, Lease: &v.lease,
		Priority: int(min(v.entry.Class, frontier.Backlog)), // revisits and the backlog have one share
		ETag:     string(last.ETag), LastModified: last.LastModified,
	}
}

// mayBeDocument is lenient, because feeds and sitemaps are served under all kinds of types.
func mayBeDocument(contentType string) bool {
	major, _, _ := strings.Cut(strings.ToLower(contentType), "/")
	return !slices.Contains([]string{"image", "audio", "video", "font"}, major)
}

// failure sorts out an error of the fetcher: the URL's own becomes its outcome, any other stops the lane.
func (v *visit) failure(err error) (outcome, error) {
	if forbidden, ok := errors.AsType[*fetch.ForbiddenError](err); ok {
		return v.forbidden(forbidden.Rule), nil
	}
	if refused, ok := errors.AsType[*guard.RefusedError](err); ok {
		if !v.entry.Start {
			v.refusal.CompareAndSwap(nil, new(v.entry.URL+" and any like it are left out: "+explainRefusal(refused)))
		}
		return v.setback(explainRefusal(refused)), nil
	}
	if errors.Is(err, fetch.ErrNoContact) && v.sources.access(v.origin).Private {
		return v.setback("it redirects to a public site, and " + noContact), nil
	}
	if failed, ok := errors.AsType[*fetch.FailedError](err); ok {
		if failed.Refused {
			return v.unreadable(failed.Cause), nil
		}
		return v.setback(failed.Cause), nil
	}
	// The trouble of a host that is only linked or redirected to is not the operator's, and must not block this lane.
	if down, ok := errors.AsType[*fetch.UnreachableError](err); ok && (down.Origin != v.origin || len(v.sources.at(v.origin)) == 0) {
		return v.setback(down.Error()), nil
	}
	return v.elsewherePaused(err)
}

// hash covers whatever decides how a body is read.
func (v *visit) hash() uint64 {
	h := xxhash.New()
	for _, name := range []string{"Content-Type", "X-Robots-Tag", "Link", "Refresh"} {
		_, _ = h.WriteString(strings.Join(v.response.Header.Values(name), "\n") + "\n")
	}
	_, _ = h.Write(v.response.Body)
	return h.Sum64()
}

func (v *visit) copy() frontier.Copy {
	header := v.response.Header
	return frontier.Copy{ETag: []byte(header.Get("ETag")), LastModified: v.response.LastModified(v.now), Hash: v.hash(), Fetched: v.now}
}

// read parses a body as what it is. Only a source's own URL may turn out to be anything.
func (v *visit) read(ctx context.Context) (outcome, error) {
	kind, body := v.entry.Kind, v.response.Body
	switch open := kind == frontier.Unknown || (v.entry.Start && kind == frontier.Page); {
	case (open || kind == frontier.Sitemap) && feed.Sniff(body):
		kind = frontier.Feed
	case open && sitemap.Sniff(body):
		kind = frontier.Sitemap
	case open:
		kind = frontier.Page
	}
	if kind == frontier.Page && v.response.URL != v.entry.URL {
		v.entry.Kind = kind // from now on its redirect is not followed within the visit
		return v.redirect(v.response.URL, false), nil
	}
	if err := v.recognize(kind); err != nil {
		return nil, err
	}
	v.entry.Kind = kind
	switch kind {
	case frontier.Feed:
		return v.readFeed(ctx)
	case frontier.Sitemap:
		return v.readSitemap(ctx)
	}
	v.discoverInPage()
	return v.readPage(ctx)
}

// recognize notes what a source has turned out to be. A new site takes over its part of a wider one.
func (v *visit) recognize(kind frontier.Kind) error {
	if !v.entry.Start || v.source.Kind == kind {
		return nil
	}
	v.source.Kind = kind
	err := v.write(func(tx *store.Tx) (err error) {
		if kind != frontier.Page { // it was counted as one
			err = v.refund(tx, v.entry)
		}
		return cmp.Or(err, v.sources.amend(tx, v.source.URL, func(s *source) { s.Kind = kind }))
	})
	if err != nil || kind != frontier.Page {
		return err
	}
	return frontier.Walk(v.write, v.source.Scopes[len(v.source.Scopes)-1], func(tx *store.Tx, e frontier.Entry) error {
		before, _ := v.sources.get(e.Source)
		if site, _ := v.sources.owner(e.URL, ""); e.Start || !before.site() || site.URL != v.source.URL || e.Source == site.URL {
			return nil
		}
		return v.handOver(tx, e, v.source)
	})
}

// record applies an outcome to the entry as it stands now, which others may have changed during the visit.
func (v *visit) record(tx *store.Tx, result outcome) error {
	e, known, err := frontier.Get(tx, v.entry.URL)
	if !known {
		return err
	}
	called := e
	e.Kind, e.Detour = cmp.Or(v.entry.Kind, e.Kind), v.entry.Detour
	if v.response.URL != "" {
		e.Visited, e.Status, e.Rule = v.now, v.response.Status, v.response.Rule
		if rules, known := v.fetcher.Rules(weburl.Origin(e.URL)); known {
			if allowed, rule := rules.Allowed(e.URL); !allowed { // it changed while we were reading
				result = v.forbidden(rule)
			} else {
				e.Forbidden = false
			}
		}
	}
	if err := result(tx, &e); err != nil {
		return err
	}
	if err := noteFault(tx, e); err != nil {
		return err
	}
	if !e.Due.IsZero() && !e.DueNow() { // even if the wall clock has been set back, one visit a run is enough
		e.Due = timeutil.Later(e.Due, v.started.Add(1))
	}
	if called.Calls != v.entry.Calls && called.DueNow() && !v.entry.Forbidden {
		e.Kind, e.Due, e.Class = called.Kind, called.Due, called.Class
		if called.Copy.Hash == 0 {
			e.Copy = frontier.Copy{}
		}
	}
	return cmp.Or(v.settleAliases(tx, &e), v.settleHurry(tx, &e), v.informFeeds(tx, e), v.put(tx, e))
}
