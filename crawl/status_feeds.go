package crawl

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/visit"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// fastPromise is how soon a trusted feed's entry is searchable.
const fastPromise = 15 * time.Minute

// slowFeeds names the trusted feeds that are too slow for a URL: itself, the one that announced it, and those of its site.
func (st *Status) slowFeeds(tx crawldb.Tx, sight Sight, url, announcer string) (notes []i18n.Message, err error) {
	const maxNeighbours = 50 // a server of many blogs has thousands, and anyone may ask
	candidates, seen := []string{url, cmp.Or(announcer, url)}, 0
	for e := range frontier.Feeds(tx.Tx, weburl.Origin(url)+"/") {
		if e.Poll != nil && strings.HasPrefix(url, e.Poll.Home) {
			candidates = append(candidates, e.URL)
		}
		if seen++; seen == maxNeighbours {
			break
		}
	}
	slices.Sort(candidates)
	for _, candidate := range slices.Compact(candidates) {
		e, _ := tx.Entry(candidate)
		if s, _ := st.db.Sources.Get(e.Source); e.Kind != visit.Feed || !s.Trusted || sight.hides(tx, candidate) {
			continue
		}
		why, err := st.whySlow(tx, e)
		if err != nil {
			return nil, err
		}
		if !why.IsZero() {
			notes = append(notes, i18n.New("slow_feed.note", "url", e.URL, "cause", why))
		}
	}
	return notes, nil
}

// whySlow says why a trusted feed cannot keep the fast path's promise, or nothing if it can.
func (st *Status) whySlow(tx crawldb.Tx, e frontier.Entry) (why i18n.Message, err error) {
	origin := weburl.Origin(e.URL)
	rules, _, err := st.fetcher.rules(origin)
	if err != nil {
		return why, err
	}
	outage, _ := tx.Outage(origin)
	poll, between := e.LastPoll(), st.betweenRuns()
	// A feed is polled by the first run after its wait is over.
	tooLong := func(wait time.Duration) bool { return (wait/between+1)*between >= fastPromise }

	switch {
	case e.Retired() || !e.Problem.IsZero():
		why = cmp.Or(e.Problem, i18n.New("slow_feed.retired"))
	case !st.describeOutage(origin, outage).IsZero():
		why = st.describeOutage(origin, outage)
	case tooLong(0):
		why = i18n.New("slow_feed.schedule", "wait", i18n.Duration(between))
	case tooLong(poll.Hints.MinInterval):
		why = i18n.New("slow_feed.ttl", "wait", i18n.Duration(poll.Hints.MinInterval))
		if poll.Hints.MinInterval > revisit.Week {
			why = i18n.New("slow_feed.week", "cause", why)
		}
	case tooLong(poll.Lifetime):
		why = i18n.New("slow_feed.cache", "wait", i18n.Duration(poll.Lifetime))
	case len(poll.Hints.SkipHours)+len(poll.Hints.SkipDays) > 0:
		why = i18n.New("slow_feed.skips")
	case between+rules.Delay >= fastPromise: // the page is fetched one pause after the feed
		why = i18n.New("slow_feed.robots", "wait", i18n.Duration(rules.Delay))
	}
	return why, nil
}

// betweenRuns is the longest time from one scheduled run to the next among the next 200, which is more than a day of the default.
func (st *Status) betweenRuns() (longest time.Duration) {
	runs := st.config.Schedule.Crawl.In(st.config.Timezone)
	at := runs.Next(st.db.Now())
	for range 200 {
		next := runs.Next(at)
		at, longest = next, max(longest, next.Sub(at))
	}
	return longest
}
