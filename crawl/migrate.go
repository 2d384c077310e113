package crawl

import (
	"net/http"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/revisit"
	"freshet/internal/guard"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

func (c *Crawler) migrate() error { return c.store.Migrate("crawl", c.toFormat2) }

// toFormat2 works out which pages came from public addresses, and brings back the visits that a wait of years had put off.
func (c *Crawler) toFormat2() error {
	intranet := len(c.opts.Config.Crawl.AllowNetworks) > 0
	err := c.store.MarkPublic(func(l store.Listing) bool { // in doubt, the next visit tells
		s, crawled := c.sources.get(l.Source)
		return crawled && !intranet && !s.private() && !guard.Local(weburl.Hostname(l.URL)) && !c.sources.access(weburl.Origin(l.URL)).Private
	})
	if err != nil {
		return err
	}
	now := c.wall()
	return frontier.Walk(c.write, "", func(tx *store.Tx, e frontier.Entry) error {
		latest := now.Add(revisit.MaxPage)
		if e.Kind != frontier.Page {
			latest = timeutil.Later(now, e.Visited.Add(revisit.Week))
		}
		if gone := e.Kind == frontier.Sitemap && e.Status == http.StatusGone; !gone && !e.Due.After(latest) {
			return nil
		}
		e.Due = latest
		return frontier.Put(tx, e)
	})
}
