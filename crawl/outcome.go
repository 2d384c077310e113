package crawl

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"freshet/crawl/extract/directives"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/pace"
	"freshet/crawl/internal/revisit"
	"freshet/internal/guard"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// unchanged is the outcome of a 304, or of a body that was read before.
func (v *visit) unchanged(tx *store.Tx, e *frontier.Entry) error {
	header := v.response.Header
	if v.response.Status != http.StatusNotModified {
		excluded := e.Copy.Excluded
		e.Copy = v.copy()
		e.Copy.Excluded = excluded
	} else if etag := header.Get("ETag"); etag != "" {
		e.Copy.ETag, e.Copy.LastModified = []byte(etag), cmp.Or(v.response.LastModified(v.now), e.Copy.LastModified)
	}
	if e.Kind != frontier.Page {
		if e.Poll != nil {
			e.Poll.Skipped = false
		}
		return v.succeed(tx, e, false)
	}
	if v.headerRules().NoIndex {
		return v.exclude(page.NoIndex.Explain(), page.NoIndex)(tx, e)
	}
	if err := v.restrict(tx, e); err != nil {
		return err
	}
	if err := v.adoptSitemaps(tx, nil); err != nil {
		return err
	}

	holds, err := true, error(nil)
	switch {
	case e.Copy.Excluded == "":
		holds, err = tx.Confirm(e.URL, !guard.Private(v.response.Address))
	case e.Canonical != "":
		holds, err = stored(tx, e.Canonical)
	}
	if !holds {
		e.Reread(e.Class)
		return err
	}
	return cmp.Or(err, v.succeed(tx, e, false))
}

func (v *visit) headerRules() directives.Robots {
	return directives.FromHeader(v.response.Header, v.opts.Config.Bot.Name)
}

// restrict applies to the stored page what the X-Robots-Tag of a 304 newly forbids.
func (v *visit) restrict(tx *store.Tx, e *frontier.Entry) error {
	rules := v.headerRules()
	if !rules.Restricts() {
		return nil
	}
	p, held, err := tx.Page(e.URL)
	if !held {
		return err
	}
	before := p.Content
	if rules.Restrict(&p.Content); !p.ShowsLessThan(before) {
		return nil
	}
	prepared, err := store.Prepare(p)
	if err != nil {
		return err
	}
	e.Copy = frontier.Copy{} // the header may go again without the validators changing
	v.changed.Add(1)
	_, err = tx.Put(prepared, store.Nightly)
	return err
}

func stored(tx *store.Tx, url string) (bool, error) {
	listing, known, err := tx.Listing(url)
	return known && listing.Removed == "", err
}

// succeed schedules the next visit after one that went well.
func (v *visit) succeed(tx *store.Tx, e *frontier.Entry, changed bool) (err error) {
	lifetime := v.response.Lifetime(v.now)
	if e.Kind == frontier.Feed {
		err = v.scheduleFeed(tx, e, lifetime)
	} else {
		if e.Read {
			e.History = e.History.After(v.now.Sub(v.entry.Visited), changed)
		}
		e.Due, e.Class = v.now.Add(max(e.History.Interval(), min(lifetime, revisit.MaxPage))), frontier.Revisits
		// A site's start page is where its news appear, and visiting it keeps its robots.txt current.
		if e.Start || e.Kind == frontier.Sitemap {
			e.Due, e.Class = timeutil.Later(timeutil.Earlier(e.Due, v.midnight()), v.now.Add(min(lifetime, revisit.Day))), frontier.Polls
		}
	}
	if err != nil {
		return err
	}
	e.Read, e.Problem, e.Setbacks = true, e.Copy.Excluded, 0
	problem := ""
	if e.Kind != frontier.Page {
		e.Via, problem = weburl.Origin(v.response.URL), e.Problem
	}
	if err := v.noteServed(tx, *e); err != nil {
		return err
	}
	return v.tellSource(tx, *e, problem)
}

// partly is succeed for a feed or sitemap of which a part is missing, if problem says so. It is asked for again soon,
// without validators, a few times. The problem is shown for as long as it lasts.
func (v *visit) partly(tx *store.Tx, e *frontier.Entry, changed bool, problem string) error {
	const retries = 4
	tries := e.Setbacks
	e.Copy.Excluded = problem
	if err := v.succeed(tx, e, changed); err != nil || problem == "" {
		return err
	}
	if e.Setbacks = tries + 1; tries < retries {
		e.Copy = frontier.Copy{}
		e.Due = timeutil.Later(timeutil.Earlier(e.Due, v.now.Add(retryAfter(tries))), earliestPoll(*e))
	}
	return nil
}

func (v *visit) midnight() time.Time { return revisit.Midnight(v.now, v.opts.Config.Timezone.Location) }

// setback is the outcome of a failure that may pass. It never removes a page.
func (v *visit) setback(problem string) outcome {
	return func(tx *store.Tx, e *frontier.Entry) error {
		return v.retry(tx, e, problem, retryAfter(e.Setbacks))
	}
}

func retryAfter(setbacks int) time.Duration {
	const first = 5 * time.Minute // that is, in the next run
	return timeutil.Doubled(first, 2*setbacks, revisit.MaxPage)
}

// exclude is the outcome for a URL that has no page for us. It is looked at again, ever more seldom.
// Its stored page is removed if there is a reason to.
func (v *visit) exclude(problem string, reason page.Reason) outcome {
	return func(tx *store.Tx, e *frontier.Entry) (err error) {
		if reason != "" {
			err = v.remove(tx, e, reason)
		}
		wait := timeutil.Doubled(revisit.Day, e.Setbacks, revisit.MaxPage)
		if reason == page.Gone && e.Kind != frontier.Page { // one slip of a server must not end a whole list
			wait = retryAfter(e.Setbacks)
		}
		err = cmp.Or(err, v.retry(tx, e, problem, wait))
		if reason == page.Gone && e.Kind == frontier.Feed && v.entry.Status == http.StatusGone {
			e.Due = time.Time{}
		}
		return err
	}
}

func (v *visit) retry(tx *store.Tx, e *frontier.Entry, problem string, wait time.Duration) error {
	class := frontier.Revisits
	if e.Start || e.Kind != frontier.Page {
		wait, class = min(wait, revisit.Day), frontier.Polls
	}
	e.Due, e.Class, e.Problem = timeutil.Later(v.now.Add(wait), earliestPoll(*e)), class, problem
	e.Setbacks++
	if !e.Start {
		return nil
	}
	if v.source.Aggregate && v.entry.Problem == "" {
		if err := v.uncoverAll(tx); err != nil {
			return err
		}
	}
	advice := "; check the address. It is tried again, ever more seldom"
	if v.response.Status == http.StatusGone {
		advice = "; drop the source, or add it again if it returns"
	} else if v.response.Status/100 == 2 || v.response.Status/100 == 3 || v.response.URL == "" {
		advice = ""
	}
	return cmp.Or(v.tellSource(tx, *e, problem+advice), v.retrace(tx, *e))
}

// forbidden costs no request but that for robots.txt, which is read daily for as long as it hides something that we had.
func (v *visit) forbidden(rule string) outcome {
	return func(tx *store.Tx, e *frontier.Entry) error {
		if rules, known := v.fetcher.Rules(v.origin); known {
			if allowed, _ := rules.Allowed(e.URL); allowed {
				return v.setback("it redirects to a URL that robots.txt forbids ("+rule+")")(tx, e)
			}
		}
		e.Due, e.Class = v.now.Add(revisit.MaxPage), frontier.Revisits
		if e.Read || e.Start {
			e.Due = v.now.Add(revisit.Day)
		}
		return v.forbid(tx, e, rule)
	}
}

// postpone is the outcome of a 429. The host is paused, and the URL goes to the back of its queue.
func (v *visit) postpone(_ *store.Tx, e *frontier.Entry) error {
	e.Due, e.Problem = timeutil.Later(v.now, earliestPoll(*e)), "it answers "+v.response.StatusLine()
	return nil
}

// elsewherePaused postpones a URL whose redirect leads to a paused host. Any other error is returned as it is.
func (v *visit) elsewherePaused(err error) (outcome, error) {
	paused, ok := errors.AsType[*pace.PausedError](err)
	if !ok || paused.Host == weburl.Host(v.origin) {
		return nil, err
	}
	return func(_ *store.Tx, e *frontier.Entry) error {
		e.Due, e.Problem = paused.Until, paused.Error()
		return nil
	}, nil
}

// tellSource keeps a source's problem that of its own URL.
func (c *Crawler) tellSource(tx *store.Tx, e frontier.Entry, problem string) error {
	if s, _ := c.sources.get(e.Source); !e.Start || s.Problem == problem {
		return nil
	}
	return c.sources.amend(tx, e.Source, func(s *source) { s.Problem = problem })
}
