package crawl

import (
	"context"
	"errors"
	"net"

	"freshet/crawl/extract"
	"freshet/crawl/frontier"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// The built-in source is two additions like any other, but the operator neither sees nor changes them.
var builtIn = []Addition{
	{URL: page.ControlOrigin + page.ControlSitemap, Own: true, Options: extract.Options{Select: "#control-word"}},
	{URL: page.ControlOrigin + page.ControlFeed, Own: true, Options: extract.Options{Select: "#control-word"}, Trusted: true},
}

var errBuiltIn = errors.New(page.ControlOrigin + " is the built-in source, by which Freshet measures its freshness; it cannot be added or dropped")

// FollowSelf has the runs crawl Freshet's own control pages, over the connections that dial makes. Call it before the first.
func (c *Crawler) FollowSelf(dial func(context.Context) (net.Conn, error)) error {
	c.guard.Divert(weburl.Host(page.ControlOrigin), dial)
	c.followsSelf = true
	return explainFullDisk(c.write(func(tx *store.Tx) error {
		for _, a := range builtIn {
			s := source{Addition: a, Location: a.URL}
			if known, ok := c.sources.get(a.URL); ok && known.Problem == "" {
				continue
			}
			if err := errors.Join(c.sources.put(tx, s), c.plant(tx, s)); err != nil {
				return err
			}
		}
		return nil
	}))
}

// NewControlDay makes the built-in sitemap due. Every sitemap is due at midnight,
// so this matters only where the word changes on another schedule.
func (c *Crawler) NewControlDay() error {
	return c.write(func(tx *store.Tx) error {
		return c.amend(tx, page.ControlOrigin+page.ControlSitemap, func(e *frontier.Entry) { e.MakeDue(frontier.Polls) })
	})
}

// markControl leaves a control page its word and its title, so that it changes only when the word does.
func markControl(p page.Page) page.Page {
	if p.Control = page.BuiltIn(p.URL); p.Control {
		p.Content = page.Content{Type: p.Type, Title: p.Title, Text: p.Text}
	}
	return p
}
