package crawldb

import (
	"freshet/crawl/frontier"
	"freshet/crawl/internal/scope"
	"freshet/crawl/visit"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Entry returns the frontier's entry of a URL.
func (tx Tx) Entry(url string) (frontier.Entry, bool) { return frontier.Get(tx.Tx, url) }

// HasEntry reports whether a URL is known.
func (tx Tx) HasEntry(url string) bool { return frontier.Has(tx.Tx, url) }

// PutEntry writes an entry. If it is due now, a run in progress picks it up.
func (tx Tx) PutEntry(e frontier.Entry) error {
	if e.DueNow() {
		tx.Wake(weburl.Origin(e.URL))
	}
	return frontier.Put(tx.Tx, e)
}

// Wake has a run in progress look at an origin again, once the transaction has committed.
func (tx Tx) Wake(origin string) { tx.OnCommit(func() { tx.db.Due.Add(origin) }) }

// UpdateEntry changes the entry of a URL, if there is one.
func (tx Tx) UpdateEntry(url string, change func(*frontier.Entry)) error {
	e, known := tx.Entry(url)
	if !known {
		return nil
	}
	change(&e)
	return tx.PutEntry(e)
}

// MakeDue brings an entry's visit forward to now, within its class.
func (tx Tx) MakeDue(e frontier.Entry) error {
	if !e.Scheduled() {
		return nil
	}
	e.MakeDue(e.Class)
	return tx.PutEntry(e)
}

// DeleteEntry stops following a URL, and leaves its page.
func (tx Tx) DeleteEntry(url string) error {
	if err := frontier.Delete(tx.Tx, url); err != nil {
		return err
	}
	tx.OnCommit(func() { tx.db.deletions.Add(1) })
	return topics.Delete(tx.Tx, url)
}

// DropURL stops following a URL, and removes its page.
func (tx Tx) DropURL(url string) error {
	if _, err := tx.Remove(url, page.Dropped); err != nil {
		return err
	}
	return tx.DeleteEntry(url)
}

// HasPage reports whether the store holds a page at url that has not been removed.
func (tx Tx) HasPage(url string) (bool, error) {
	listing, known, err := tx.Listing(url)
	return known && listing.Removed == "", err
}

// OptedOut reports whether a URL's owner has had it taken down.
func (tx Tx) OptedOut(url string) (bool, error) {
	order, _, err := tx.OrderFor(url)
	return order.Reason == page.Owner, err
}

// Published reports whether a URL is known to be no secret: a page that may be indexed, or a feed or sitemap that a page links to. A
// URL that the operator typed may hold a token, and so may its redirect target.
func (tx Tx) Published(url string) bool {
	e, known := tx.Entry(url)
	s, _ := tx.db.Sources.Get(e.Source)
	switch {
	case page.BuiltIn(url):
		return true
	case !known:
		_, listed, _ := tx.Listing(url) // what cannot be read stays secret
		return listed
	case e.Start && !e.Linked && url != weburl.Origin(url)+"/": // a login form or a challenge may stand in for a private feed
		l, listed, _ := tx.Listing(s.Location)
		return s.IsSite() && !scope.NamesList(s.URL) && listed && (l.Released > 0 || !l.Quarantined())
	}
	return e.Kind == visit.Page || e.Linked || (!e.Start && s.IsSite() && e.Hops == 0)
}

// KnowsOrigin reports whether we follow or hold any URL of an origin.
func (db *DB) KnowsOrigin(origin string) (known bool, err error) {
	err = db.View(func(tx Tx) error {
		if known = frontier.HasUnder(tx.Tx, origin+"/"); known {
			return nil
		}
		return tx.Listings(origin+"/", func(store.Listing) bool {
			known = true
			return false
		})
	})
	return known && !page.BuiltIn(origin+"/"), err
}

// IsNewPage reports whether a visit to the entry may store a page for the first time.
func IsNewPage(e frontier.Entry) bool {
	return e.Visited.IsZero() && (e.Kind == visit.Page || e.Kind == visit.Unknown) && !page.BuiltIn(e.URL)
}
