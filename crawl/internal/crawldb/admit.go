package crawldb

import (
	"cmp"
	"log/slog"

	"freshet/crawl/frontier"
	"freshet/crawl/visit"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Both tables are keyed by source. pageCounts counts the page URLs charged to a source's budget, fetched or not.
var (
	pageCounts    = store.NewLenientTable[int]("crawl.spending")
	sitemapCounts = store.NewLenientTable[int]("crawl.sitemaps")
)

// maxSitemaps is the limit for a source. The protocol has the same for one index.
const maxSitemaps = 50_000

// Budget returns the most pages that a source may have.
func (db *DB) Budget(s Source) int { return cmp.Or(s.Budget, db.opts.PageBudget) }

// charge counts one more page against a source's budget, unless that is used up.
func (tx Tx) charge(s Source) (bool, error) {
	switch count, _ := pageCounts.Get(tx.Tx, s.URL); {
	case count < tx.db.Budget(s):
		return true, pageCounts.Put(tx.Tx, s.URL, count+1)
	case s.OverBudget:
		return false, nil
	}
	return false, tx.UpdateSource(s.URL, func(s *Source) { s.OverBudget = true })
}

// Refund takes an entry off its source's page count, which frees room in the budget.
func (tx Tx) Refund(e frontier.Entry) error {
	count, _ := pageCounts.Get(tx.Tx, e.Source)
	return pageCounts.Put(tx.Tx, e.Source, max(0, count-1))
}

// Admit adds a new URL to the frontier and makes it due, if its source has room for it. It reports whether it did.
func (tx Tx) Admit(e frontier.Entry) (bool, error) {
	s, followed := tx.db.Sources.Get(e.Source)
	if !followed || tx.HasEntry(e.URL) || page.BuiltIn(e.URL) != page.BuiltIn(s.URL) || (weburl.HasRoute(e.URL) && !s.Render) ||
		tx.db.Sources.BelongsToFolder(e.URL, s.URL) {
		return false, nil
	}
	// The target of a redirect or a canonical link takes the place of a page that is counted already.
	if e.Kind == visit.Page && e.Hops == 0 {
		if ok, err := tx.charge(s); !ok || err != nil {
			return false, err
		}
	}
	if e.Kind == visit.Sitemap {
		count, _ := sitemapCounts.Get(tx.Tx, s.URL)
		if err := sitemapCounts.Put(tx.Tx, s.URL, count+1); err != nil || count >= maxSitemaps {
			return false, err
		}
	}
	e.Found = cmp.Or(e.Found, tx.db.Now())
	switch {
	case e.Start || (e.Kind == visit.Feed && s.Trusted):
		e.MakeDue(frontier.Urgent)
	case e.Kind != visit.Page:
		e.MakeDue(frontier.Polls)
	case e.Backlog:
		e.MakeDue(frontier.Backlog)
	default:
		e.MakeDue(frontier.News)
	}
	return true, tx.PutEntry(e)
}

// Seed makes a source's own URL due, unless it is a folder's.
func (tx Tx) Seed(s Source) error {
	if s.IsFolder() {
		return nil
	}
	e, known := tx.Entry(s.URL)
	if !known {
		e = frontier.Entry{URL: s.URL, Route: page.ByLink, Backlog: true, Found: tx.db.Now()}
		if _, err := tx.charge(s); err != nil {
			return err
		}
	}
	e.Source, e.Start, e.Depth, e.Hops, e.Repetitive, e.Canonical = s.URL, true, 0, 0, 0, ""
	e.Reread(frontier.Urgent)
	return tx.PutEntry(e)
}

// Transfer gives a URL and its page to another source. A limited source keeps its copy until the other has read the page
// itself, since the other may be shown less of it, or nothing. A source that signs in reads it at once, since it may be shown more.
func (tx Tx) Transfer(e frontier.Entry, to Source) error {
	if e.Kind == visit.Page {
		if err := tx.Refund(e); err != nil {
			return err
		}
		if _, err := tx.charge(to); err != nil {
			return err
		}
	}
	from, _ := tx.db.Sources.Get(e.Source)
	limited := from.Audience().Limited()
	if e.Source, e.Start, e.LastBody = to.URL, false, (frontier.Body{}); (limited || to.SignIn != "") && !e.Retired() {
		e.MakeDue(frontier.Revisits)
	}
	if err := tx.PutEntry(e); err != nil || limited {
		return err
	}
	p, stored, err := tx.Page(e.URL)
	if !stored {
		return err
	}
	p.Source = to.URL
	return tx.RewritePage(p)
}

// RewritePage stores a page that has been changed without a visit.
func (tx Tx) RewritePage(p page.Page) error {
	prepared, err := store.Prepare(p)
	if err != nil {
		return err
	}
	_, err = tx.Put(prepared, store.Nightly)
	return err
}

// Repair rebuilds a damaged entry from its source or its stored page.
func (tx Tx) Repair(slot frontier.Slot) error {
	if err := slot.Vacate(tx.Tx); err != nil || tx.HasEntry(slot.URL) {
		return err
	}
	slog.Warn("the crawler's record of a URL was damaged, and is made anew", "url", slot.URL)
	if s, ok := tx.db.Sources.Find(slot.URL); ok {
		return tx.Seed(s)
	}
	listing, _, _ := tx.Listing(slot.URL) // without it, the scope tells
	s, ok := tx.db.Sources.Get(listing.Source)
	if !ok {
		s, _ = tx.db.Sources.SiteFor(slot.URL)
	}
	e := frontier.Entry{URL: slot.URL, Kind: visit.Page, Source: s.URL, Route: listing.Route, Feed: listing.Feed, Backlog: true, Depth: 1}
	if _, err := tx.Admit(e); err != nil {
		return err
	}
	// If the URL was a feed or a sitemap, rereading the start page will discover that again.
	return tx.UpdateEntry(s.Location, func(start *frontier.Entry) { start.Reread(frontier.Urgent) })
}
