package crawl

import (
	"freshet/crawl/frontier"
	"freshet/internal/guard"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Guard returns the address guard, which requests to hubs and webhooks must pass too.
func (c *Crawler) Guard() *guard.Guard { return c.guard }

// Vouches reports whether a source may lead us to a URL in normal form even if its address is private:
// both must be at origins that the operator has added as such.
func (c *Crawler) Vouches(source, url string) bool {
	s, followed := c.sources.get(source)
	return followed && c.sources.accessFor(s)(weburl.Origin(url)).Private
}

// Vouched reports whether the operator has added the origin of a URL in normal form, in a way that lets it be private.
func (c *Crawler) Vouched(url string) bool { return c.sources.access(weburl.Origin(url)).Private }

// PrivateFeed reports whether we follow a URL as a feed or a sitemap that its site does not publish.
func (c *Crawler) PrivateFeed(url string) bool {
	followed := true // if the store cannot tell
	_ = c.store.View(func(tx *store.Tx) error {
		followed = frontier.Has(tx, url)
		return nil
	})
	return followed && !c.published(url)
}

// RedactNote is Redact for the operator's own words, which may cite sites that we have nothing to do with.
func (c *Crawler) RedactNote(text string) string {
	return weburl.Redact(text, func(url string) bool {
		known, err := c.Knows(weburl.Origin(url))
		return err == nil && (!known || c.published(url))
	})
}
