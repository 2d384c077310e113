package record

import (
	"slices"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/render"
	"freshet/crawl/visit"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/timeutil"
)

// rendering says which of the responses that earlier pages got are recent enough for this one: those since it fell due.
func (v *Visit) rendering(tx crawldb.Tx) render.Scope {
	e, since := v.entry, v.run.Started
	switch {
	case tx.IsPrioritized(e.URL):
		since = v.now
	case e.Visited.IsZero() && (e.Route == page.ByLink || e.Backlog):
		since = timeutil.Earlier(since, e.Found)
	case e.Visited.IsZero():
		since = e.Found
	case e.DueNow():
		since = timeutil.Later(since, timeutil.Earlier(e.Announced, v.now))
	default:
		since = timeutil.Earlier(since, e.Due)
	}
	return render.Scope{Source: v.source.URL, Since: since}
}

// newlyMissing leaves out what the page also lacked when it was last read, such as a counter that robots.txt forbids.
func (v *Visit) newlyMissing() []render.Missing {
	return slices.DeleteFunc(slices.Clone(v.result.Missing), func(m render.Missing) bool {
		return slices.Contains(v.entry.LastBody.Missing, visit.MissingKey(m))
	})
}

// judgeMissing keeps what a page shows without its scripts or data from taking the place of its text. It makes such a visit
// a failure or, where the server says that the data is not there, a 404. After the grace period the page is taken as it is.
func (v *Visit) judgeMissing() error {
	missing := v.newlyMissing()
	if len(missing) == 0 {
		return nil
	}
	var last page.Page
	err := v.db.View(func(tx crawldb.Tx) (err error) {
		last, _, err = tx.Page(v.entry.URL)
		return err
	})
	if err != nil {
		return err
	}
	content, err := v.page.Content()
	if err != nil {
		return err
	}
	text, fault := content.Text, v.page.Fault()
	blank := fault == quality.Empty || fault == quality.SoftNotFound
	hadText := last.URL != "" && quality.Check(last.Content) == ""
	switch {
	case !hadText && (!blank || len(v.links) > 0): // there is nothing to lose, and its links may lead on
		return nil
	case hadText && !blank && quality.Similarity(last.Text, text) >= sameText:
		return nil
	}

	passing := slices.IndexFunc(missing, func(m render.Missing) bool { return m.Passing })
	absent := slices.IndexFunc(missing, func(m render.Missing) bool { return m.Absent })
	switch r := &v.result; {
	case passing < 0 && absent >= 0 && (absent == 0 || fault == quality.SoftNotFound):
		if blank || 2*len(text) < len(last.Text) {
			r.Outcome, r.Problem = visit.NotFound, missing[absent].Explain()
		}
	case !hadText || failingFor(v.entry.Failures) < v.run.Config.Quarantine.Grace.Duration:
		r.Outcome, r.Problem = visit.Failed, missing[max(0, passing)].Explain()
	}
	return nil
}

// failingFor returns the least time that so many failed visits in a row have taken.
func failingFor(failures int) (total time.Duration) {
	for i := range failures {
		total += backoff(i)
	}
	return total
}

// revisitIfIncomplete brings forward the next visit to a page that was stored without something that may soon be back.
func (v *Visit) revisitIfIncomplete(e *frontier.Entry) {
	if slices.ContainsFunc(v.newlyMissing(), func(m render.Missing) bool { return m.Passing }) {
		e.Due = timeutil.Earlier(e.Due, v.now.Add(time.Hour))
	}
}

// lacksBrowser reports whether an origin can wait for a browser as a whole, because all its sources are rendered.
func (v *Visit) lacksBrowser() bool {
	return v.result.Outcome == visit.NoBrowser &&
		!slices.ContainsFunc(v.db.Sources.At(v.origin.url), func(s crawldb.Source) bool { return !s.Render })
}
