package crawl

import (
	"freshet/crawl/extract"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/scope"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// PublicFeedURL returns a feed's address if its site publishes that, and otherwise its origin.
func (c *Crawler) PublicFeedURL(url string) string {
	if c.published(url) {
		return url
	}
	return weburl.Origin(url) + "/"
}

// Redact makes a text fit for the public and for third parties: an address that no site is known to publish is cut to its origin.
func (c *Crawler) Redact(text string) string { return weburl.Redact(text, c.published) }

// published reports whether a URL is a page that may be listed, or a feed or sitemap that a page names.
// What the operator typed may hold a token, and so may whatever that redirects to.
func (c *Crawler) published(url string) (published bool) {
	_ = c.store.View(func(tx *store.Tx) error { // what cannot be read stays secret
		e, known, err := frontier.Get(tx, url)
		if !known {
			_, published, _ = tx.Listing(url)
			return err
		}
		s, _ := c.sources.get(e.Source)
		switch {
		case e.Kind == frontier.Page:
			published = true
		case e.Start:
			published = e.Linked
		default:
			published = e.Linked || (s.site() && e.Hops == 0)
		}
		return nil
	})
	return published || page.BuiltIn(url)
}

// noteLinkedFeeds remembers which of the feeds that we follow a page names.
func (v *visit) noteLinkedFeeds(tx *store.Tx, feeds []extract.FeedLink) error {
	for _, link := range feeds {
		e, known, err := frontier.Get(tx, link.URL)
		if err != nil {
			return err
		}
		if known && !e.Linked && scope.SameSite(v.entry.URL, link.URL) {
			e.Linked = true
			if err := frontier.Put(tx, e); err != nil {
				return err
			}
		}
	}
	return nil
}
