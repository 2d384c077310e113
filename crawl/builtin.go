package crawl

import (
	"context"
	"errors"
	"net"

	"freshet/crawl/extract"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/source"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// builtIn are the sources of the control pages. They are like any other, but the operator neither sees nor changes them.
var builtIn = []source.Config{
	{URL: page.ControlOrigin + page.ControlSitemap, Own: true, Options: extract.Options{Select: "#control-word"}},
	{URL: page.ControlOrigin + page.ControlFeed, Own: true, Options: extract.Options{Select: "#control-word"}, Trusted: true},
}

var errBuiltIn = errors.New(page.ControlOrigin + " is the built-in source, by which Freshet measures its freshness; it cannot be added or dropped")

// FollowSelf makes runs crawl Freshet's own control pages, over the connections that dial makes. Call it before the first run.
func (s *Scheduler) FollowSelf(dial func(context.Context) (net.Conn, error)) error {
	s.guard.Divert(weburl.Host(page.ControlOrigin), dial)
	s.followsSelf = true
	return explainFullDisk(s.db.Update(func(tx crawldb.Tx) error {
		for _, config := range builtIn {
			if known, ok := s.db.Sources.Get(config.URL); ok && known.Problem.IsZero() {
				continue
			}
			fresh := crawldb.Source{Config: config, Location: config.URL}
			if err := tx.PutSource(fresh); err != nil {
				return err
			}
			if err := tx.Seed(fresh); err != nil {
				return err
			}
		}
		return nil
	}))
}

// shouldVisit is false only for the origin of the control pages, while no daemon serves them.
func (s *Scheduler) shouldVisit(origin string) bool {
	return s.followsSelf || origin != page.ControlOrigin
}

// NewControlDay makes the built-in sitemap due. Every sitemap is due at midnight,
// so this matters only where the control word changes on another schedule.
func (s *Scheduler) NewControlDay() error {
	return s.db.Update(func(tx crawldb.Tx) error {
		return tx.UpdateEntry(page.ControlOrigin+page.ControlSitemap, func(e *frontier.Entry) { e.MakeDue(frontier.Polls) })
	})
}
