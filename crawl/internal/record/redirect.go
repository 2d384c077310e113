package record

import (
	"net/http"
	"slices"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/internal/scope"
	"freshet/crawl/visit"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// A temporary redirect may lead to a maintenance notice, so the old copy stays until so many visits have met one.
const temporaryVisits = 3

// redirect is where a URL leads.
type redirect struct {
	target    string
	permanent bool
	// isNew is false if the last visit met the same redirect.
	isNew bool
}

func (v *Visit) redirected(tx crawldb.Tx, e *frontier.Entry) error {
	r := redirect{v.result.Location, v.result.Permanent, e.Canonical != v.result.Location}
	switch {
	case r.target == e.URL:
		return v.retryLater(tx, e, i18n.New("visit.redirects_to_itself"))
	case e.Hops >= fetch.MaxRedirects:
		return v.exclude(tx, e, i18n.New("visit.last_redirect", "limit", fetch.MaxRedirects), "")
	case !r.permanent && !v.Job.MayFollow(r.target) && !v.foreign(r.target):
		// The job could not know that the target is a source too. The next one may follow.
		e.ServedBy, e.Due = weburl.Origin(r.target), v.now
		return nil
	}
	if r.isNew && v.entry.Status/100 != 3 { // a login form may have a new address every time, and still counts as one redirect
		e.Failures = 0
	}
	e.Canonical, e.LastBody = r.target, frontier.Body{}
	if e.Start || e.Kind != visit.Page {
		return v.relocate(tx, e, r)
	}
	return v.redirectPage(tx, e, r)
}

// foreign reports whether a redirect leads to another domain, which the operator has neither added nor agreed to.
func (v *Visit) foreign(target string) bool {
	agreed := v.currentSource().Agreed
	_, isSource := v.db.Sources.Get(target)
	return !isSource && !scope.SameSite(v.entry.URL, target) && (agreed == "" || !scope.SameSite(agreed, target))
}

func (v *Visit) redirectPage(tx crawldb.Tx, e *frontier.Entry, r redirect) error {
	if v.foreign(r.target) {
		if kept, err := v.keepWhileSourceMayMove(tx, e, r); kept || err != nil {
			return err
		}
	}
	_, err := v.updateParameters(tx, func(known scope.Parameters) error {
		known.NoteOptional(e.URL, r.target)
		return nil
	})
	if err != nil {
		return err
	}
	if s, ok := v.sourceFor(r.target); ok {
		err = follow(tx, successor(*e, r.target, s), r.isNew)
	} else if r.permanent && r.isNew && weburl.Origin(r.target) != v.origin.url {
		err = tx.UpdateEntry(v.source.Location, func(start *frontier.Entry) { // the whole site may have moved
			if start.Visited.Before(v.run.Started) && start.Scheduled() {
				start.MakeDue(frontier.Urgent)
			}
		})
	}
	if err != nil {
		return err
	}
	problem := i18n.New("visit.redirects", "url", r.target)
	if r.permanent {
		return v.exclude(tx, e, problem, page.Moved)
	}
	return v.redirectedForNow(tx, e, problem, r.target)
}

// redirectedForNow is for a page's temporary redirect. One to a login form counts as a 401. Any other that does not lead to
// a good page may be a challenge or a notice, so the last copy stays for the grace period at least.
func (v *Visit) redirectedForNow(tx crawldb.Tx, e *frontier.Entry, problem i18n.Message, target string) error {
	stored, err := tx.HasPage(e.URL)
	if err != nil {
		return err
	}
	other, listed, err := tx.Listing(target)
	if err != nil {
		return err
	}
	switch good := listed && other.Out() == "" && !other.Quarantined(); {
	case stored && (other.Fault == quality.LoginWall || (scope.NamesLogin(target) && !scope.NamesLogin(e.URL))):
		return v.absent(tx, e, problem, page.Denied)
	case e.Failures < temporaryVisits:
		return v.exclude(tx, e, problem, "")
	case stored && !good:
		own, _, err := tx.Listing(e.URL)
		if err != nil {
			return err
		}
		if v.now.Sub(own.Seen) < v.run.Config.Quarantine.Grace.Duration {
			return v.exclude(tx, e, problem, "")
		}
	}
	return v.exclude(tx, e, problem, page.Moved)
}

// keepWhileSourceMayMove keeps a page that redirects to another domain, until a visit to the source's own URL has shown
// whether the whole site does.
func (v *Visit) keepWhileSourceMayMove(tx crawldb.Tx, e *frontier.Entry, r redirect) (kept bool, err error) {
	s, problem := v.currentSource(), i18n.New("visit.redirects", "url", r.target)
	if weburl.Origin(s.Location) != v.origin.url {
		return false, nil
	}
	if closed := v.lockout(); closed != nil {
		e.Canonical = ""
		return true, v.absent(tx, e, problem, closed.Reason)
	}
	start, _ := tx.Entry(s.Location)
	if justSeen := start.Visited.After(timeutil.Later(v.run.Started, v.now.Add(-time.Minute))); justSeen || !r.isNew || !e.Parsed {
		return false, nil
	}
	if start.Scheduled() {
		start.MakeDue(frontier.Urgent)
		if err := tx.PutEntry(start); err != nil {
			return false, err
		}
	}
	return true, v.retryLater(tx, e, problem)
}

// follow enters the target of a redirect. If the redirect is new and the target has failed before, it is tried again.
func follow(tx crawldb.Tx, next frontier.Entry, isNew bool) error {
	if admitted, err := tx.Admit(next); admitted || err != nil || !isNew {
		return err
	}
	return tx.UpdateEntry(next.URL, func(known *frontier.Entry) {
		if next.Start && !known.Start {
			known.Source, known.Start = next.Source, true
			known.Reread(frontier.Urgent)
		} else if !known.Problem.IsZero() {
			known.Reread(frontier.News)
		}
	})
}

// relocate follows a source, feed or sitemap to its new address.
func (v *Visit) relocate(tx crawldb.Tx, e *frontier.Entry, r redirect) error {
	next := successor(*e, r.target, v.source)
	next.Start, next.Poll = e.Start, e.Poll
	next.Backlog, next.Parsed = e.Backlog, e.Parsed && e.Kind != visit.Page
	if e.Start {
		if moved, err := v.moveSource(tx, e, r); !moved || err != nil {
			return err
		}
	}
	if back, _ := tx.Entry(r.target); back.Canonical == e.URL && !r.isNew {
		return v.retryLater(tx, e, i18n.New("visit.redirects_in_circle", "url", r.target))
	}
	if err := follow(tx, next, r.isNew); err != nil {
		return err
	}
	e.Problem, e.Due, e.Class = i18n.New("visit.redirects", "url", r.target), v.now.Add(revisit.Day), frontier.Polls
	if e.Failures++; !r.permanent && e.Failures <= temporaryVisits {
		return nil
	}
	if r.permanent {
		e.Due, e.Kind, e.Poll = time.Time{}, visit.Unknown, nil
	}
	return v.run.removePage(tx, e, page.Moved)
}

// moveSource moves a source and its scope to where its URL redirects, unless that is for the operator to decide.
func (v *Visit) moveSource(tx crawldb.Tx, e *frontier.Entry, r redirect) (moved bool, err error) {
	s := v.currentSource()
	if len(s.Scopes) == 0 {
		return false, nil // it has just been dropped
	}
	if v.foreign(r.target) && (r.permanent || e.ServedBy != "") { // a domain that has lapsed may now be anybody's
		e.Canonical = ""
		if err := tx.UpdateSource(s.URL, func(s *crawldb.Source) { s.MovedTo = r.target }); err != nil {
			return false, err
		}
		problem := i18n.New("visit.redirects_to_domain", "url", r.target)
		return false, v.absent(tx, e, problem, page.Relocated)
	}

	folder := scope.Moved(s.Scope(), e.URL, r.target, r.permanent)
	if folder == "" && s.IsSite() && r.permanent && s.Agreed != "" && scope.SameSite(s.Agreed, r.target) {
		folder = scope.Home(r.target)
	}
	scopes := []string{folder}
	switch {
	case folder == "" && (s.IsSite() || !r.permanent):
		e.Canonical = ""
		problem := i18n.New("visit.redirects_outside", "url", r.target)
		return false, v.absent(tx, e, problem, page.Denied)
	case !r.isNew:
		return true, nil
	case folder == "": // if it is a feed its entries are followed, and if not, only this page
		scopes = []string{r.target}
	case s.IsSite():
		scopes = append(slices.DeleteFunc(slices.Clone(s.Scopes), func(old string) bool { return old == folder }), folder)
	}
	return true, tx.UpdateSource(s.URL, func(s *crawldb.Source) {
		s.Location, s.Scopes, s.Problem, s.Closed = r.target, scopes, i18n.Message{}, nil
	})
}

// retryOriginalURL schedules the URL that the operator added when its redirect target fails, since the redirect may have been a
// mistake.
func (v *Visit) retryOriginalURL(tx crawldb.Tx, failed frontier.Entry) error {
	if failed.URL == v.source.URL || (failed.Kind != visit.Page && failed.Status == http.StatusGone) {
		return nil
	}
	return tx.UpdateEntry(v.source.URL, func(start *frontier.Entry) {
		if start.Retired() {
			start.Due, start.Class = v.now.Add(timeutil.Doubled(time.Hour, failed.Failures, revisit.MaxPage)), frontier.Polls
		}
	})
}
