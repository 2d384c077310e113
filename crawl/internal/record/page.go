package record

import (
	"cmp"
	"net/http"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/scope"
	"freshet/crawl/visit"
	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/store"
)

// preparePage labels the result's document, and may find that it has another outcome after all.
func (v *Visit) preparePage() (err error) {
	r, doc, e := &v.result, v.result.Document, v.entry
	if r.Outcome == visit.Challenged && !e.Parsed { // there is no earlier copy for the quarantine to protect
		r.Outcome = visit.Denied
		return nil
	}
	v.page, err = store.PrepareWith(page.Page{
		URL: e.URL, Source: v.source.URL, Feed: e.Feed, Route: e.Route, Backlog: e.Backlog, Control: page.BuiltIn(e.URL),
		Found: e.Found, Seen: v.now, Public: !guard.Private(r.Response.Address),
	}, doc.Content)
	switch {
	case err != nil:
		return err
	case doc.Challenge:
		r.Outcome = visit.Challenged
		return nil
	case doc.MovedTo != "":
		r.Outcome, r.Location, r.Permanent = visit.Redirected, doc.MovedTo, true
		return nil
	}
	if v.links, err = v.newLinks(); err != nil {
		return err
	}
	return v.judgeMissing()
}

// A link waits for its commit in a twentieth of the memory of its entry.
type link struct{ url, source string }

// newLinks returns the page's links that are in scope and not known yet.
func (v *Visit) newLinks() (links []link, err error) {
	doc := v.result.Document
	v.repetitive = v.origin.vocabulary.Repetitive(doc.Words, v.entry.Depth, v.entry.Repetitive)
	if v.entry.Depth >= scope.MaxDepth || v.repetitive >= scope.MaxRepetitive {
		return nil, nil
	}
	unknown, err := v.run.known.Unknown(v.db, doc.Follow, func(url string) bool {
		_, ok := v.siteFor(url)
		return ok
	})
	for _, url := range unknown {
		if s, ok := v.siteFor(url); ok {
			links = append(links, link{url, s.URL})
		}
	}
	return links, err
}

func (v *Visit) recordPage(tx crawldb.Tx, e *frontier.Entry) error {
	doc := v.result.Document
	e.Canonical, e.NoIndex, e.NameOnly = "", doc.NoIndex, !doc.NameOnly.IsZero()
	if doc.Provisional && !doc.NoIndex {
		return v.recordProvisional(tx, e)
	}
	if err := v.adoptFeed(tx, doc.Feeds); err != nil {
		return err
	}
	if err := v.adoptSitemaps(tx, doc.Sitemaps); err != nil {
		return err
	}
	if err := v.markLinkedFeeds(tx, doc.Feeds); err != nil {
		return err
	}
	parameters, err := v.learnParameters(tx, e)
	if err != nil {
		return err
	}
	canonical := doc.Canonical
	if plain := plainURL(parameters, e.URL); plain != e.URL && mayDropParameters(*e) {
		canonical = plain
	}
	changed, err := v.storePage(tx, e, canonical)
	if err != nil {
		return err
	}
	for _, link := range v.links {
		child := v.child(parameters.Strip(link.url), visit.Page, crawldb.Source{})
		child.Source, child.Route, child.Depth, child.Repetitive = link.source, page.ByLink, v.entry.Depth+1, v.repetitive
		if _, err := tx.Admit(child); err != nil {
			return err
		}
	}
	// If the body is the same, different text comes from a new extractor, and says nothing of how often the page changes.
	return v.succeed(tx, e, changed && v.result.Response.Fingerprint.Hash != v.entry.LastBody.Hash)
}

// recordProvisional records a file that the Tika server failed to read. A stored copy stays, and a new file is found by its name.
func (v *Visit) recordProvisional(tx crawldb.Tx, e *frontier.Entry) error {
	stored, err := tx.Confirm(e.URL, !guard.Private(v.result.Response.Address))
	if err == nil && !stored {
		_, err = v.storePage(tx, e, "")
	}
	if err != nil {
		return err
	}
	e.LastBody, e.Failures = frontier.Body{}, min(e.Failures, 3) // the wait stays within hours, since the fault is not the site's
	return v.retryLater(tx, e, v.result.Document.NameOnly)
}

// storePage stores the page, unless it asks not to be or is listed under another URL. It reports whether its text has changed.
func (v *Visit) storePage(tx crawldb.Tx, e *frontier.Entry, canonical string) (changed bool, err error) {
	switch {
	case e.NoIndex:
		return false, v.leaveOut(tx, e, page.NoIndex.Explain(), page.NoIndex)
	case !v.source.Allows(e.URL): // only a start page gets this far
		return false, v.leaveOut(tx, e, i18n.New("visit.left_out"), page.Dropped)
	}
	verdict, err := v.judgeCanonical(tx, *e, canonical)
	if err != nil {
		return false, err
	}
	if verdict != ignored {
		e.Canonical, e.LastBody.Problem = canonical, i18n.New("visit.canonical", "url", canonical)
		if verdict == pending {
			return false, nil
		}
		return false, v.leaveOut(tx, e, e.LastBody.Problem, page.Moved)
	}

	path := store.Nightly
	if v.source.Trusted || e.Trusted || v.db.OwnerProven(*e) {
		path = store.Fast
	}
	outcome, err := tx.Put(v.page, path)
	if err != nil || page.BuiltIn(e.URL) {
		return false, err
	}
	switch outcome {
	case store.Added:
		v.run.Added.Add(1)
	case store.Changed:
		v.run.Changed.Add(1)
	}
	return outcome == store.Changed, nil
}

// leaveOut removes a page that was read well, and remembers its body so that it is not read again.
func (v *Visit) leaveOut(tx crawldb.Tx, e *frontier.Entry, why i18n.Message, reason page.Reason) error {
	body := e.LastBody
	if v.result.Response.Robots.NoIndex { // a header can go without the validators changing
		body = frontier.Body{}
	}
	err := v.run.removePage(tx, e, reason)
	e.LastBody = body
	e.LastBody.Problem = why
	return err
}

// challenged stores a bot challenge. It is quarantined, so the page's last good copy stays in the results.
func (v *Visit) challenged(tx crawldb.Tx, e *frontier.Entry) error {
	if _, err := tx.Put(v.page, store.Nightly); err != nil {
		return err
	}
	e.LastBody = frontier.Body{}
	return v.retryLater(tx, e, quality.BotChallenge.Explain())
}

// unchanged records a 304, or a body that was parsed before.
func (v *Visit) unchanged(tx crawldb.Tx, e *frontier.Entry) error {
	response, last := v.result.Response, &e.LastBody
	if response.Status != http.StatusNotModified {
		last.Fingerprint, last.Fetched = response.Fingerprint, v.now
	} else if next := response.Fingerprint; len(next.ETag) > 0 {
		last.ETag, last.LastModified = next.ETag, cmp.Or(next.LastModified, last.LastModified)
	}
	if e.Kind != visit.Page {
		if e.Poll != nil {
			e.Poll.Gap = false
		}
		return v.succeed(tx, e, false)
	}

	if response.Robots.NoIndex {
		return v.excludeByHeader(tx, e)
	}
	if err := v.restrictByHeader(tx, e); err != nil {
		return err
	}
	if err := v.adoptSitemaps(tx, nil); err != nil {
		return err
	}
	stored, err := v.confirm(tx, *e)
	if err != nil {
		return err
	}
	if !stored {
		e.Reread(e.Class)
		return nil
	}
	return v.succeed(tx, e, false)
}

// confirm notes that the site still serves the page, and reports whether the store has what was made of it.
func (v *Visit) confirm(tx crawldb.Tx, e frontier.Entry) (bool, error) {
	switch {
	case e.LastBody.Problem.IsZero():
		return tx.Confirm(e.URL, !guard.Private(v.result.Response.Address))
	case e.Canonical != "":
		return tx.HasPage(e.Canonical)
	}
	return true, nil
}

func (v *Visit) excludeByHeader(tx crawldb.Tx, e *frontier.Entry) error {
	e.NoIndex = true
	return v.exclude(tx, e, page.NoIndex.Explain(), page.NoIndex)
}

// restrictByHeader applies to the stored page what the X-Robots-Tag of a 304 newly forbids.
func (v *Visit) restrictByHeader(tx crawldb.Tx, e *frontier.Entry) error {
	rules := v.result.Response.Robots
	if !rules.Restricts() {
		return nil
	}
	p, stored, err := tx.Page(e.URL)
	if !stored {
		return err
	}
	before := p.Content
	if rules.Restrict(&p.Content); !p.ShowsLessThan(before) {
		return nil
	}
	e.LastBody = frontier.Body{} // the header may go again without the validators changing
	v.run.Changed.Add(1)
	return tx.RewritePage(p)
}
