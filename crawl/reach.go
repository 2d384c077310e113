package crawl

import (
	"freshet/internal/guard"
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
