package crawl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/visit"
	"freshet/internal/textfmt"
	"freshet/internal/weburl"
)

// fastPromise is how soon a trusted feed's entry is searchable.
const fastPromise = 15 * time.Minute

// slowFeeds names the trusted feeds that are too slow for a URL: itself, the one that announced it, and those of its site.
func (st *Status) slowFeeds(tx crawldb.Tx, url, announcer string) (notes []string, err error) {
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
		if s, _ := st.db.Sources.Get(e.Source); e.Kind != visit.Feed || !s.Trusted {
			continue
		}
		why, err := st.whySlow(tx, e)
		if err != nil {
			return nil, err
		}
		if why != "" {
			notes = append(notes, "The feed "+e.URL+" cannot meet 15 minutes: "+why+".")
		}
	}
	return notes, nil
}

// whySlow says why a trusted feed cannot keep the fast path's promise, or returns "" if it can.
func (st *Status) whySlow(tx crawldb.Tx, e frontier.Entry) (string, error) {
	origin := weburl.Origin(e.URL)
	rules, _, err := st.fetcher.rules(origin)
	if err != nil {
		return "", err
	}
	outage, _ := tx.Outage(origin)
	poll, between := e.LastPoll(), st.betweenRuns()
	// A feed is polled by the first run after its wait is over.
	tooLong := func(wait time.Duration) bool { return (wait/between+1)*between >= fastPromise }

	var why string
	switch {
	case e.Retired() || e.Problem != "":
		why = cmp.Or(e.Problem, "it is no longer polled")
	case st.describeOutage(origin, outage) != "":
		why = st.describeOutage(origin, outage)
	case tooLong(0):
		why = fmt.Sprintf("schedule.crawl leaves up to %s between runs", textfmt.Duration(between))
	case tooLong(poll.Hints.MinInterval):
		why = fmt.Sprintf("its ttl or update period asks for %s between polls", textfmt.Duration(poll.Hints.MinInterval))
		if poll.Hints.MinInterval > revisit.Week {
			why += ", which is taken as a week"
		}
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
func (st *Status) betweenRuns() (longest time.Duration) {
	runs := st.config.Schedule.Crawl.In(st.config.Timezone)
	at := runs.Next(st.db.Now())
	for range 200 {
		next := runs.Next(at)
		at, longest = next, max(longest, next.Sub(at))
	}
	return longest
}
