package crawl

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/internal/scope"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// A temporary redirect may lead to a maintenance notice, so the old copy stays until so many visits have met one.
const temporaryVisits = 3

// fetch makes the visit's request. A page is listed where it is served, so its redirects go through the frontier,
// unless they may only hand out a cookie and lead back. A feed keeps its address.
func (v *visit) fetch(ctx context.Context, request fetch.Request) (err error) {
	if v.entry.Kind != frontier.Page {
		v.response, err = v.fetcher.Follow(ctx, request, func(hop fetch.Response) bool {
			return (!hop.Permanent() || hop.URL != v.entry.URL || returnsWithCookie(hop)) && !v.strays(hop.Location())
		})
		return err
	}
	circular, err := v.circular()
	if err != nil {
		return err
	}
	var first fetch.Response
	v.response, err = v.fetcher.Follow(ctx, request, func(hop fetch.Response) bool {
		if first.URL == "" {
			first = hop
			return returnsWithCookie(hop) || circular
		}
		return hop.URL != v.entry.URL && scope.SameSite(v.entry.URL, hop.Location())
	})
	if first.URL != "" && v.response.URL != v.entry.URL && ctx.Err() == nil {
		v.response, err = first, nil // it led elsewhere after all
	}
	v.entry.Detour = first.URL != "" && v.response.Location() == ""
	return err
}

func returnsWithCookie(hop fetch.Response) bool {
	return hop.Location() == hop.URL && hop.Header.Get("Set-Cookie") != ""
}

// circular reports whether the page last redirected to a URL that redirects back, or was reached that way.
func (v *visit) circular() (circular bool, err error) {
	if v.entry.Canonical == "" && !v.entry.Detour {
		return false, nil
	}
	err = v.store.View(func(tx *store.Tx) error {
		target, _, err := frontier.Get(tx, v.entry.Canonical)
		circular = v.entry.Detour || (target.Canonical == v.entry.URL && target.Status/100 == 3)
		return err
	})
	return circular, err
}

// strays reports whether a source's feed or sitemap is newly sent to another domain.
func (v *visit) strays(target string) bool {
	return v.entry.Start && v.entry.Via != "" && !scope.SameSite(v.entry.Via, target) && v.foreign(target)
}

// foreign reports whether a redirect leads to another domain, which the operator has not agreed to.
func (v *visit) foreign(target string) bool {
	s, _ := v.sources.get(v.source.URL)
	_, isSource := v.sources.get(target)
	return !isSource && !scope.SameSite(v.entry.URL, target) && (s.Agreed == "" || !scope.SameSite(s.Agreed, target))
}

// redirect is the outcome for a URL that sends us to another.
func (v *visit) redirect(target string, permanent bool) outcome {
	return func(tx *store.Tx, e *frontier.Entry) error {
		switch {
		case target == e.URL:
			return v.setback("it redirects to itself")(tx, e)
		case e.Hops >= fetch.MaxRedirects:
			return v.exclude(fmt.Sprintf("it is the last of more than %d redirects", fetch.MaxRedirects), "")(tx, e)
		}
		news := e.Canonical != target
		if news && v.entry.Status/100 != 3 { // a login form may have a new address every time
			e.Setbacks = 0
		}
		e.Canonical, e.Copy = target, frontier.Copy{}
		if e.Start || e.Kind != frontier.Page {
			return v.relocate(tx, e, permanent, news)
		}

		if v.foreign(target) {
			if held, err := v.awaitSource(tx, e, news); held || err != nil {
				return err
			}
		}
		_, err := v.amendParameters(tx, func(known scope.Parameters) error {
			known.NoteOptional(e.URL, target)
			return nil
		})
		if err != nil {
			return err
		}
		if s, ok := v.home(target); ok {
			err = v.follow(tx, v.successor(*e, target, s), news)
		} else if permanent && news && weburl.Origin(target) != v.origin {
			err = v.checkStart(tx) // the whole site may have moved
		}
		var reason page.Reason
		if permanent || e.Setbacks >= temporaryVisits {
			reason = page.Moved
		}
		return cmp.Or(err, v.exclude("it redirects to "+target, reason)(tx, e))
	}
}

// awaitSource keeps a page that redirects to another domain for as long as its whole source may be doing so.
func (v *visit) awaitSource(tx *store.Tx, e *frontier.Entry, news bool) (held bool, err error) {
	s, _ := v.sources.get(v.source.URL)
	problem := "it redirects to " + e.Canonical
	if weburl.Origin(s.Location) != v.origin {
		return false, nil
	}
	if closed := v.closure(); closed != nil {
		e.Canonical = ""
		return true, v.absent(problem, closed.Reason)(tx, e)
	}
	start, _, err := frontier.Get(tx, s.Location)
	if justSeen := start.Visited.After(timeutil.Later(v.started, v.now.Add(-time.Minute))); err != nil || justSeen || !news || !e.Read {
		return false, err
	}
	if !start.Due.IsZero() && !start.DueNow() {
		start.MakeDue(frontier.Urgent)
		if err := v.put(tx, start); err != nil {
			return false, err
		}
	}
	return true, v.setback(problem)(tx, e)
}

// successor returns the entry for the URL that stands for e.
func (v *visit) successor(e frontier.Entry, url string, s source) frontier.Entry {
	return frontier.Entry{
		URL: url, Kind: e.Kind, Source: s.URL, Route: e.Route, Feed: e.Feed, Trusted: e.Trusted, Found: e.Found,
		Backlog: e.Backlog || e.Read, Published: e.Published, Depth: e.Depth, Barren: e.Barren, Hops: e.Hops + 1,
	}
}

// follow enters the target of a redirect. If the redirect is new and the target was itself given up, it is tried again.
func (v *visit) follow(tx *store.Tx, next frontier.Entry, news bool) error {
	if admitted, err := v.admit(tx, next); admitted || err != nil || !news {
		return err
	}
	return v.amend(tx, next.URL, func(known *frontier.Entry) {
		if next.Start && !known.Start {
			known.Source, known.Start = next.Source, true
			known.Reread(frontier.Urgent)
		} else if known.Problem != "" {
			known.Reread(frontier.News)
		}
	})
}

// relocate follows a source, feed or sitemap to its new address, and a site's scope with it.
func (v *visit) relocate(tx *store.Tx, e *frontier.Entry, permanent, news bool) error {
	target := e.Canonical
	next := v.successor(*e, target, v.source)
	next.Start, next.Poll = e.Start, e.Poll
	next.Backlog, next.Read = e.Backlog, e.Read && e.Kind != frontier.Page
	if e.Start {
		if followed, err := v.rescope(tx, e, permanent, news); !followed {
			return err
		}
	}
	if back, _, err := frontier.Get(tx, target); err != nil || (back.Canonical == e.URL && !news) {
		return cmp.Or(err, v.setback("it redirects in a circle, by way of "+target)(tx, e))
	}
	if err := v.follow(tx, next, news); err != nil {
		return err
	}
	e.Problem, e.Due, e.Class = "it redirects to "+target, v.now.Add(revisit.Day), frontier.Polls
	if e.Setbacks++; !permanent && e.Setbacks <= temporaryVisits {
		return nil
	}
	if permanent {
		e.Due, e.Kind, e.Poll = time.Time{}, frontier.Unknown, nil
	}
	return v.remove(tx, e, page.Moved)
}

// rescope moves a source to where its URL redirects, unless that is for the operator to decide.
func (v *visit) rescope(tx *store.Tx, e *frontier.Entry, permanent, news bool) (followed bool, err error) {
	s, _ := v.sources.get(v.source.URL)
	target, scopes := e.Canonical, slices.Clone(s.Scopes)
	if len(scopes) == 0 {
		return false, nil // it has just been dropped
	}
	folder := scope.Moved(scopes[len(scopes)-1], e.URL, target, permanent)
	if v.foreign(target) && (permanent || e.Via != "") { // a domain that has lapsed may be anybody's
		e.Canonical = ""
		if err := v.sources.amend(tx, s.URL, func(s *source) { s.MovedTo = target }); err != nil {
			return false, err
		}
		problem := "it redirects to another domain. Nothing there is followed, and its pages stay for the grace period. " +
			"If it has moved, agree with `freshet add " + target + "`"
		return false, v.absent(problem, page.Relocated)(tx, e)
	}
	if folder == "" && s.site() && permanent && s.Agreed != "" && scope.SameSite(s.Agreed, target) {
		folder = scope.Home(target)
	}
	switch {
	case folder == "" && (s.site() || !permanent):
		e.Canonical = ""
		problem := "it redirects to " + target + ", which is outside its scope; if the site has moved there, add that address"
		return false, v.absent(problem, page.Denied)(tx, e)
	case !news:
		return true, nil
	case folder == "": // only its entries are followed if it is a feed, and only this page if not
		scopes = []string{target}
	case s.site():
		scopes = append(slices.DeleteFunc(scopes, func(old string) bool { return old == folder }), folder)
	default:
		scopes = []string{folder}
	}
	return true, v.sources.amend(tx, s.URL, func(s *source) { s.Location, s.Scopes, s.Problem, s.Closed = target, scopes, "", nil })
}

// checkStart brings forward the visit to the source's own URL, unless it has had one in this run.
func (v *visit) checkStart(tx *store.Tx) error {
	return v.amend(tx, v.source.Location, func(start *frontier.Entry) {
		if start.Visited.Before(v.started) && !start.Due.IsZero() && !start.DueNow() {
			start.MakeDue(frontier.Urgent)
		}
	})
}

// retrace has the URL that the operator gave asked again when the one that it redirected to fails:
// the redirect may have been a mistake.
func (v *visit) retrace(tx *store.Tx, failed frontier.Entry) error {
	if failed.URL == v.source.URL || (failed.Kind != frontier.Page && failed.Status == http.StatusGone) {
		return nil
	}
	return v.amend(tx, v.source.URL, func(start *frontier.Entry) {
		if start.Due.IsZero() {
			start.Due, start.Class = v.now.Add(timeutil.Doubled(time.Hour, failed.Setbacks, revisit.MaxPage)), frontier.Polls
		}
	})
}
