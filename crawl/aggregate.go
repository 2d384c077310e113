package crawl

import (
	"slices"
	"strings"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/internal/scope"
	"freshet/internal/store"
)

// aloneFor is how long a feed is polled by itself after its server's aggregated feed has missed one of its entries.
const aloneFor = 7 * revisit.Day

// covered reports whether an aggregated feed in good order is polled in a feed's place.
// The feed itself is then polled once a day, which is how a gap in the other comes to light.
func (c *Crawler) covered(tx *store.Tx, e frontier.Entry) (bool, error) {
	if s, _ := c.sources.get(e.Source); (s.Aggregate && e.Start) || s.Relay || c.wall().Before(e.Poll.Alone) {
		return false, nil
	}
	for _, s := range c.sources.aggregated() {
		if e.Poll.Aggregate != s.URL && !scope.SameSite(s.Location, e.URL) {
			continue
		}
		aggregate, _, err := frontier.Get(tx, s.Location)
		if err != nil || (aggregate.Poll != nil && aggregate.Problem == "" && !aggregate.Poll.Skipped) {
			return err == nil, err
		}
	}
	return false, nil
}

// uncover goes back to polling the feeds that no aggregated feed stands for any longer.
func (c *Crawler) uncover(tx *store.Tx) error {
	return c.uncoverIf(tx, func(e frontier.Entry) (bool, error) {
		covered, err := c.covered(tx, e)
		return !covered, err
	})
}

// uncoverAll goes back to polling the feeds that the visited aggregated feed stands for.
func (v *visit) uncoverAll(tx *store.Tx) error {
	return v.uncoverIf(tx, func(e frontier.Entry) (bool, error) {
		return e.Poll.Aggregate == v.source.URL || scope.SameSite(v.entry.URL, e.URL), nil
	})
}

func (c *Crawler) uncoverIf(tx *store.Tx, lost func(frontier.Entry) (bool, error)) error {
	feeds, err := frontier.Feeds(tx)
	for i := 0; i < len(feeds) && err == nil; i++ {
		e := feeds[i]
		if e.Poll == nil || !e.Poll.Covered || e.Due.IsZero() {
			continue
		}
		var alone bool
		if alone, err = lost(e); !alone || err != nil {
			continue
		}
		e.Poll.Covered, e.Due = false, earliestPoll(e)
		if now := c.wall(); !e.Due.After(now) {
			if e.Due = e.Poll.Hints.Next(now); e.Due.Equal(now) {
				e.MakeDue(frontier.Polls)
			}
		}
		err = c.put(tx, e)
	}
	return err
}

// distribute hands each entry of an aggregated feed to the source that would have found it. The rest are not ours.
func (v *visit) distribute(tx *store.Tx, items []feed.Entry, last frontier.Poll, skipped bool) error {
	router := router{visit: v, tx: tx}
	for _, item := range items {
		_, seen := last.Items[itemID(item)]
		if item.URL == "" || (seen && !frontier.Has(tx, item.URL)) {
			continue
		}
		if err := router.route(item, last); err != nil {
			return err
		}
	}
	if skipped {
		return v.uncoverAll(tx)
	}
	return nil
}

type router struct {
	*visit
	tx    *store.Tx
	feeds []frontier.Entry // read on first use
}

func (r *router) route(item feed.Entry, last frontier.Poll) error {
	member, ok, err := r.member(item)
	if err != nil {
		return err
	}
	s, followed := r.sources.get(member.Source)
	trusted := s.Trusted || r.source.Trusted
	if !ok || s.site() {
		s, followed = r.sources.owner(item.URL, "")
	}
	// An entry's <source> is only a claim, good for the aggregator's own site and that of the feed that it names.
	near := scope.SameSite(r.entry.URL, item.URL) || (ok && strings.HasPrefix(item.URL, member.Poll.Home))
	if !followed || !near || !s.filter.Allows(item.URL) {
		return nil
	}
	feedURL := r.entry.URL
	if ok {
		feedURL = member.URL
	}
	if _, err := r.takeItem(r.tx, item, feedURL, s, trusted, last); err != nil || !ok || member.Poll.Aggregate == r.source.URL {
		return err
	}
	return r.amend(r.tx, member.URL, func(e *frontier.Entry) { e.Poll.Aggregate = r.source.URL })
}

// member returns the followed feed that an entry names as its source or, if it names none, whose site holds its link.
func (r *router) member(item feed.Entry) (member frontier.Entry, ok bool, err error) {
	if item.Source != "" {
		member, _, err = frontier.Get(r.tx, item.Source)
		if member.Canonical != "" && err == nil {
			member, _, err = frontier.Get(r.tx, member.Canonical)
		}
		if err != nil || (member.Poll != nil && member.URL != r.entry.URL) {
			return member, err == nil, err
		}
	}
	if r.feeds == nil {
		r.feeds, err = frontier.Feeds(r.tx)
		r.feeds = slices.DeleteFunc(r.feeds, func(e frontier.Entry) bool { return e.Poll == nil || e.URL == r.entry.URL })
	}
	for _, e := range r.feeds {
		if strings.HasPrefix(item.URL, e.Poll.Home) && (!ok || len(e.Poll.Home) > len(member.Poll.Home)) {
			member, ok = e, true
		}
	}
	// An entry that names a feed we do not follow is ours only if that is another feed of the same blog.
	if ok && item.Source != "" && item.Source != r.entry.URL {
		ok = strings.HasPrefix(item.Source, member.Poll.Home) && r.alone(member)
	}
	return member, ok, err
}

// alone reports whether a feed's site is a folder or a host of its own, and not the aggregator's whole server.
func (r *router) alone(member frontier.Entry) bool {
	return !strings.HasPrefix(r.entry.URL, member.Poll.Home)
}
