package crawl

import (
	"slices"

	"freshet/crawl/internal/crawldb"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// PageURL returns the URL under which a page is kept, given one in normal form with any route that it was named by.
// The route stays only where routes are pages: in a rendered source, or among imported or removed pages that have them.
func (ss *Sources) PageURL(url string) (string, error) {
	if !weburl.HasRoute(url) {
		return url, nil
	}
	document := weburl.WithoutRoute(url)
	err := ss.db.View(func(tx crawldb.Tx) error {
		if routed, err := hasRoutes(tx, ss.db.Sources, url); routed || err != nil {
			return err
		}
		url = document
		return nil
	})
	return url, err
}

func hasRoutes(tx crawldb.Tx, sources *crawldb.Catalog, url string) (routed bool, err error) {
	document := weburl.WithoutRoute(url)
	if s := tx.SourceOf(document); s.Render {
		return true, nil
	} else if s.URL == "" && slices.ContainsFunc(sources.At(weburl.Origin(url)), func(s crawldb.Source) bool { return s.Render && !s.IsSite() }) {
		return true, nil
	}
	if order, _, err := tx.OrderFor(url); weburl.HasRoute(order.URL) || err != nil {
		return true, err
	}
	err = tx.Listings(document+"#", func(l store.Listing) bool {
		routed = l.Removed == ""
		return !routed
	})
	return routed, err
}
