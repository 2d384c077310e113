package crawl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"freshet/crawl/frontier"
	"freshet/internal/store"
	"freshet/internal/textfmt"
	"freshet/internal/weburl"
)

// fastPromise is how soon a trusted feed's entry is searchable.
const fastPromise = 15 * time.Minute

// slowFeeds names the trusted feeds that are too slow for a URL: itself, the one that announced it, and those of its site.
func (c *Crawler) slowFeeds(tx *store.Tx, url, announcer string) (notes []string, err error) {
	const neighbours = 50 // a server of many blogs has thousands, and anyone may ask
	candidates, err := frontier.FeedsAt(tx, weburl.Origin(url), neighbours)
	if err != nil {
		return nil, err
	}
	candidates = append(candidates, url, cmp.Or(announcer, url))
	slices.Sort(candidates)
	for _, candidate := range slices.Compact(candidates) {
		e, _, err := frontier.Get(tx, candidate)
		s, _ := c.sources.get(e.Source)
		speaks := candidate == url || candidate == announcer || (e.Poll != nil && strings.HasPrefix(url, e.Poll.Home))
		var why string
		if e.Kind == frontier.Feed && s.Trusted && speaks {
			why, err = c.slowness(tx, e)
		}
		if err != nil {
			return nil, err
		}
		if why != "" {
			notes = append(notes, "The feed "+e.URL+" cannot meet 15 minutes: "+why+".")
		}
	}
	return notes, nil
}

// slowness says why a trusted feed cannot keep the fast path's promise, or returns "" if it can.
func (c *Crawler) slowness(tx *store.Tx, e frontier.Entry) (string, error) {
	origin := weburl.Origin(e.URL)
	t, _, err1 := troubles.Get(tx, origin)
	fetcher, err2 := c.door()
	if err := cmp.Or(err1, err2); err != nil {
		return "", err
	}
	rules, _ := fetcher.Rules(origin)
	poll, between := *cmp.Or(e.Poll, &frontier.Poll{}), c.betweenRuns()
	// A feed is polled by the first run after its wait is over.
	tooLong := func(wait time.Duration) bool { return (wait/between+1)*between >= fastPromise }

	var why string
	switch {
	case e.Due.IsZero() || e.Problem != "":
		why = cmp.Or(e.Problem, "it is no longer polled")
	case c.explain(origin, t) != "":
		why = c.explain(origin, t)
	case tooLong(0):
		why = fmt.Sprintf("schedule.crawl leaves up to %s between runs", textfmt.Duration(between))
	case tooLong(poll.Hints.MinInterval):
		why = fmt.Sprintf("its ttl or update period asks for %s between polls", textfmt.Duration(poll.Hints.MinInterval))
	case tooLong(poll.Lifetime):
		why = fmt.Sprintf("its Cache-Control or Expires header asks for %s between polls", textfmt.Duration(poll.Lifetime))
	case len(poll.Hints.SkipHours)+len(poll.Hints.SkipDays) > 0:
		why = "it asks not to be polled at certain hours or on certain days"
	case between+rules.Delay >= fastPromise: // the page is fetched one pause after the feed
		why = fmt.Sprintf("its robots.txt asks for %s between requests", textfmt.Duration(rules.Delay))
	}
	return why, nil
}

// betweenRuns is the longest time from one scheduled run to the next among the next 200, which is more than a day of the default.
func (c *Crawler) betweenRuns() (longest time.Duration) {
	runs := c.opts.Config.Schedule.Crawl.In(c.opts.Config.Timezone)
	at := runs.Next(c.wall())
	for range 200 {
		next := runs.Next(at)
		at, longest = next, max(longest, next.Sub(at))
	}
	return longest
}
