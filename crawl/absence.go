package crawl

import (
	"context"
	"net/http"
	"time"

	"freshet/crawl/frontier"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// denials are the statuses by which a site says that a page is not for us.
var denials = []int{http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusUnavailableForLegalReasons}

// closure is a source whose own URL refuses us, or leads to another domain.
type closure struct {
	Since  time.Time   `json:"since"`
	Reason page.Reason `json:"reason"`
	// Partial says that other pages of its origin are still served, so each page speaks for itself.
	Partial bool `json:"partial,omitempty"`
}

// denied reads the refusal if it is a challenge, which says nothing about the page and is quarantined like any other.
func (v *visit) denied(ctx context.Context) (outcome, error) {
	if v.entry.Kind == frontier.Page && v.entry.Read && v.response.Status == http.StatusForbidden {
		doc, err := v.extract(ctx)
		if err == nil && quality.Check(doc.Content) == quality.BotChallenge {
			return v.challenged(doc)
		}
	}
	return v.absent(v.answer(), page.Denied), ctx.Err()
}

// unreadable is the outcome for a body that is no document for us.
func (v *visit) unreadable(problem string) outcome {
	if v.entry.Kind == frontier.Page && v.headerRules().NoIndex {
		return v.exclude(page.NoIndex.Explain(), page.NoIndex)
	}
	return v.absent(problem, page.Unreadable)
}

// absent is the outcome for a URL that has no page for us. A stored page is removed when the next visit finds the same.
func (v *visit) absent(problem string, reason page.Reason) outcome {
	return func(tx *store.Tx, e *frontier.Entry) error {
		if err := v.noteClosure(tx, *e, reason); err != nil {
			return err
		}
		listing, known, err := tx.Listing(e.URL)
		if err != nil {
			return err
		}
		held := known && listing.Removed == ""
		repeated := e.Kind == frontier.Page && v.entry.Problem != "" && v.entry.Status == v.response.Status
		switch closed := v.closure(); {
		case closed != nil && (held || e.Start):
			return v.absentWithSite(tx, e, problem, *closed)
		case held && (!repeated || !listing.Absent()):
			return v.miss(tx, e, problem)
		case repeated:
			if held {
				e.Setbacks = min(e.Setbacks, 1) // its site's grace period must not be overslept
			}
			return v.exclude(problem, reason)(tx, e)
		case reason == page.Unreadable || (reason == page.NotFound && e.Kind == frontier.Page && e.Route == page.ByLink && !e.Start):
			return v.exclude(problem, "")(tx, e)
		}
		return v.setback(problem)(tx, e) // a page is often announced just before it is there
	}
}

// miss is the first visit that finds a stored page absent.
func (v *visit) miss(tx *store.Tx, e *frontier.Entry, problem string) error {
	if err := tx.Miss(e.URL); err != nil {
		return err
	}
	e.Setbacks = 0
	err := v.setback(problem)(tx, e)
	if e.Proven { // its owner has announced this, so the second look need not wait
		e.MakeDue(frontier.Urgent)
	}
	return err
}

// absentWithSite keeps a page of a closed site for the grace period. After that, the visit to the source's own URL
// removes them all: a site that refuses us is asked seldom, and asking for each page could take months.
func (v *visit) absentWithSite(tx *store.Tx, e *frontier.Entry, problem string, closed closure) error {
	if err := v.removeWithSite(tx, e.URL, closed); err != nil {
		return err
	}
	if err := v.setback(problem)(tx, e); err != nil {
		return err
	}
	end := closed.Since.Add(v.opts.Config.Quarantine.Grace.Duration)
	switch {
	case !e.Start:
	case v.now.Before(end):
		e.Due = timeutil.Earlier(e.Due, end)
	case v.afterwards == nil:
		v.afterwards = v.eachPage(func(tx *store.Tx, e frontier.Entry) error { return v.removeWithSite(tx, e.URL, closed) })
	}
	return nil
}

func (v *visit) removeWithSite(tx *store.Tx, url string, closed closure) error {
	removed, err := tx.RemoveAfterGrace(url, closed.Reason, closed.Since)
	if removed {
		v.removed.Add(1)
	}
	return err
}

// closure returns that of the visited source, if it covers the visited origin.
func (v *visit) closure() *closure {
	s, _ := v.sources.get(v.source.URL)
	if s.Closed == nil || s.Closed.Partial || weburl.Origin(s.Location) != v.origin {
		return nil
	}
	return s.Closed
}

// noteClosure has every page of a source visited when its own URL begins to refuse us, to see whether they do too.
func (v *visit) noteClosure(tx *store.Tx, e frontier.Entry, reason page.Reason) error {
	s, _ := v.sources.get(v.source.URL)
	if !e.Start || !e.Read || s.Closed != nil || (reason != page.Denied && reason != page.Relocated) {
		return nil
	}
	v.afterwards = v.eachPage(v.hasten)
	return v.sources.amend(tx, s.URL, func(s *source) { s.Closed = &closure{Since: v.now, Reason: reason} })
}

// noteServed ends a closure when the source's own URL is served again, and limits it when another page is.
func (v *visit) noteServed(tx *store.Tx, e frontier.Entry) error {
	switch s, _ := v.sources.get(v.source.URL); {
	case e.Start && (s.Closed != nil || s.MovedTo != ""):
		v.afterwards = v.eachPage(v.hasten)
		return v.sources.amend(tx, s.URL, func(s *source) { s.Closed, s.MovedTo = nil, "" })
	case e.Kind == frontier.Page && v.closure() != nil:
		return v.sources.amend(tx, s.URL, func(s *source) { s.Closed = &closure{s.Closed.Since, s.Closed.Reason, true} })
	}
	return nil
}

// eachPage returns a walk over the pages that the visited source has had from the visited origin.
func (v *visit) eachPage(visit func(*store.Tx, frontier.Entry) error) func() error {
	return func() error {
		return frontier.Walk(v.write, v.origin+"/", func(tx *store.Tx, e frontier.Entry) error {
			if e.Source != v.source.URL || e.Kind != frontier.Page || !e.Read || e.Start {
				return nil
			}
			return visit(tx, e)
		})
	}
}

// hasten makes a page due, unless this run has seen it already.
func (v *visit) hasten(tx *store.Tx, e frontier.Entry) error {
	if e.Due.IsZero() || e.DueNow() || !e.Visited.Before(v.started) {
		return nil
	}
	e.Due, e.Class = v.started, frontier.Revisits
	v.writer.touched = append(v.writer.touched, v.origin)
	return frontier.Put(tx, e)
}
