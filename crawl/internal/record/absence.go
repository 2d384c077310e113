package record

import (
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/visit"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// unreadable records a body that is not a document in any format that we read.
func (v *Visit) unreadable(tx crawldb.Tx, e *frontier.Entry) error {
	if v.entry.Kind == visit.Page && v.result.Response.Robots.NoIndex {
		return v.excludeByHeader(tx, e)
	}
	return v.absent(tx, e, v.result.Problem, page.Unreadable)
}

// absent records that a URL has no usable page. A stored page is removed when the next visit finds the same.
func (v *Visit) absent(tx crawldb.Tx, e *frontier.Entry, problem i18n.Message, reason page.Reason) error {
	if err := v.noteLockout(tx, *e, reason); err != nil {
		return err
	}
	listing, known, err := tx.Listing(e.URL)
	if err != nil {
		return err
	}
	stored := known && listing.Removed == ""
	repeated := e.Kind == visit.Page && !v.entry.Problem.IsZero() && v.entry.Status == v.result.Response.Status
	switch closed := v.lockout(); {
	case closed != nil && (stored || e.Start):
		return v.absentWithSite(tx, e, problem, *closed)
	case stored && (!repeated || !listing.Absent()):
		return v.firstAbsence(tx, e, problem)
	case repeated:
		if stored { // it may get its site's grace period, and must be visited again before that ends
			e.Failures = min(e.Failures, 1)
		}
		return v.exclude(tx, e, problem, reason)
	case reason == page.Unreadable || (reason == page.NotFound && e.Kind == visit.Page && e.Route == page.ByLink && !e.Start):
		return v.exclude(tx, e, problem, "")
	}
	return v.retryLater(tx, e, problem) // a page is often announced just before it is there
}

func (v *Visit) firstAbsence(tx crawldb.Tx, e *frontier.Entry, problem i18n.Message) error {
	if err := tx.NoteMissing(e.URL); err != nil {
		return err
	}
	e.Failures = 0
	if err := v.retryLater(tx, e, problem); err != nil {
		return err
	}
	if e.OwnerAsked { // its owner has announced this, so the second visit need not wait
		e.MakeDue(frontier.Urgent)
	}
	return nil
}

// absentWithSite keeps a page for the grace period while its site locks us out. After that, the visit to the source's own URL
// removes all its pages at once: such a site is seldom visited, so visiting each page could take months.
func (v *Visit) absentWithSite(tx crawldb.Tx, e *frontier.Entry, problem i18n.Message, closed crawldb.Lockout) error {
	remove := func(tx crawldb.Tx, e frontier.Entry) error {
		removed, err := tx.RemoveAfterGrace(e.URL, closed.Reason, closed.Since)
		if removed {
			v.run.Removed.Add(1)
		}
		return err
	}
	if err := remove(tx, *e); err != nil {
		return err
	}
	if err := v.retryLater(tx, e, problem); err != nil {
		return err
	}
	switch graceEnds := closed.Since.Add(v.run.Config.Quarantine.Grace.Duration); {
	case !e.Start:
	case v.now.Before(graceEnds):
		e.Due = timeutil.Earlier(e.Due, graceEnds)
	case len(v.followUps) == 0: // or else the lockout has only just begun, and each page gets its own visit first
		v.followUpEachPage(remove)
	}
	return nil
}

// lockout returns the visited source's Lockout, if that applies to every page of the visited origin.
func (v *Visit) lockout() *crawldb.Lockout {
	s := v.currentSource()
	if s.Closed == nil || s.Closed.Partial || weburl.Origin(s.Location) != v.origin.url {
		return nil
	}
	return s.Closed
}

// noteLockout starts a Lockout when a source's own URL begins to refuse us, and makes all its pages due, to see whether they refuse
// us too.
func (v *Visit) noteLockout(tx crawldb.Tx, e frontier.Entry, reason page.Reason) error {
	if !e.Start || !e.Parsed || v.currentSource().Closed != nil || (reason != page.Denied && reason != page.Relocated) {
		return nil
	}
	v.followUpEachPage(v.visitInThisRun)
	return tx.UpdateSource(v.source.URL, func(s *crawldb.Source) { s.Closed = &crawldb.Lockout{Since: v.now, Reason: reason} })
}

// noteServed ends a lockout when the source's own URL is served again, and makes it partial when another page is.
func (v *Visit) noteServed(tx crawldb.Tx, e frontier.Entry) error {
	switch s, closed := v.currentSource(), v.lockout(); {
	case e.Start && (s.Closed != nil || s.MovedTo != ""):
		v.followUpEachPage(v.visitInThisRun)
		return tx.UpdateSource(s.URL, func(s *crawldb.Source) { s.Closed, s.MovedTo = nil, "" })
	case e.Kind == visit.Page && closed != nil:
		partial := crawldb.Lockout{Since: closed.Since, Reason: closed.Reason, Partial: true}
		return tx.UpdateSource(s.URL, func(s *crawldb.Source) { s.Closed = &partial })
	}
	return nil
}

// followUpEachPage queues a change to each page of the visited source and origin, to be made after the visit's transaction.
func (v *Visit) followUpEachPage(change func(crawldb.Tx, frontier.Entry) error) {
	v.followUps = append(v.followUps, func() error {
		return v.db.UpdateEach(v.origin.url+"/", func(tx crawldb.Tx, e frontier.Entry) error {
			if e.Source != v.source.URL || e.Kind != visit.Page || !e.Parsed || e.Start {
				return nil
			}
			return change(tx, e)
		})
	})
}

// visitInThisRun makes a page due, unless this run has seen it already.
func (v *Visit) visitInThisRun(tx crawldb.Tx, e frontier.Entry) error {
	if !e.Scheduled() || !e.Visited.Before(v.run.Started) {
		return nil
	}
	e.Due, e.Class = v.run.Started, frontier.Revisits
	tx.Wake(v.origin.url)
	return tx.PutEntry(e)
}
