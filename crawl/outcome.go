package crawl

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"freshet/crawl/internal/extract"
	"freshet/crawl/internal/frontier"
	"freshet/crawl/internal/pace"
	"freshet/crawl/internal/revisit"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
	"freshet/internal/when"
)

// unchanged is the outcome of a 304, or of a body that was read before.
func (v *visit) unchanged(tx *store.Tx, e *frontier.Entry) error {
	header := v.response.Header
	if v.response.Status != http.StatusNotModified {
		excluded := e.Copy.Excluded
		e.Copy = v.copy()
		e.Copy.Excluded = excluded
	} else if etag := header.Get("ETag"); etag != "" {
		e.Copy.ETag, e.Copy.LastModified = []byte(etag), cmp.Or(header.Get("Last-Modified"), e.Copy.LastModified)
	}
	if e.Kind != frontier.Page {
		if e.Poll != nil {
			e.Poll.Skipped = false
		}
		return v.succeed(tx, e, false)
	}
	if extract.Directives(header, v.opts.Config.Bot.Name) {
		return v.exclude(page.NoIndex.Explain(), page.NoIndex)(tx, e)
	}
	if err := v.adoptSitemaps(tx, nil); err != nil {
		return err
	}

	holds, err := true, error(nil)
	switch {
	case e.Copy.Excluded == "":
		holds, err = tx.Confirm(e.URL)
	case e.Canonical != "":
		holds, err = stored(tx, e.Canonical)
	}
	if !holds {
		e.Reread(e.Class)
		return err
	}
	return cmp.Or(err, v.succeed(tx, e, false))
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
			e.Due, e.Class = when.Later(when.Earlier(e.Due, v.midnight()), v.now.Add(min(lifetime, revisit.Day))), frontier.Polls
		}
	}
	e.Read, e.Problem, e.Setbacks = true, e.Copy.Excluded, 0
	return cmp.Or(err, v.tellSource(tx, *e, ""))
}

func (v *visit) midnight() time.Time { return revisit.Midnight(v.now, v.opts.Config.Timezone.Location) }

// setback is the outcome of a failure that may pass. It never removes a page.
func (v *visit) setback(problem string) outcome {
	return func(tx *store.Tx, e *frontier.Entry) error {
		const first = 5 * time.Minute // that is, in the next run
		return v.retry(tx, e, problem, when.Doubled(first, 2*e.Setbacks, revisit.MaxPage))
	}
}

// exclude is the outcome for a URL that has no page for us. It is looked at again, ever more seldom.
// Its stored page is removed if there is a reason to.
func (v *visit) exclude(problem string, reason page.Reason) outcome {
	return func(tx *store.Tx, e *frontier.Entry) (err error) {
		if reason != "" {
			err = v.remove(tx, e, reason)
		}
		err = cmp.Or(err, v.retry(tx, e, problem, when.Doubled(revisit.Day, e.Setbacks, revisit.MaxPage)))
		if reason == page.Gone && (e.Kind == frontier.Feed || e.Kind == frontier.Sitemap) {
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
	e.Due, e.Class, e.Problem = when.Later(v.now.Add(wait), earliestPoll(*e)), class, problem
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
	} else if v.response.Status/100 == 2 || v.response.URL == "" {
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

// notFound removes a page on the second 404 in a row.
func (v *visit) notFound(tx *store.Tx, e *frontier.Entry) error {
	const problem = "it answers 404 Not Found"
	held, err := stored(tx, e.URL)
	switch {
	case err != nil:
		return err
	case v.entry.Status == http.StatusNotFound && e.Kind == frontier.Page:
		if held {
			e.Setbacks = min(e.Setbacks, 1) // its site's grace period must not be overslept
		}
		return v.exclude(problem, page.NotFound)(tx, e)
	case held:
		e.Setbacks = 0
		err = cmp.Or(tx.Miss(e.URL), v.setback(problem)(tx, e))
		if e.Proven { // its owner has announced this, so the second look need not wait
			e.MakeDue(frontier.Urgent)
		}
		return err
	case e.Kind == frontier.Page && e.Route == page.ByLink && !e.Start:
		return v.exclude(problem, "")(tx, e)
	}
	return v.setback(problem)(tx, e) // a page is often announced just before it is there
}

// postpone is the outcome of a 429. The host is paused, and the URL goes to the back of its queue.
func (v *visit) postpone(_ *store.Tx, e *frontier.Entry) error {
	e.Due, e.Problem = when.Later(v.now, earliestPoll(*e)), "it answers "+v.response.StatusLine()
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
