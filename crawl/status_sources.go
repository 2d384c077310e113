package crawl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/source"
	"freshet/crawl/visit"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// So many feeds polled one by one on a server make it worth looking for one that carries them all.
const manyFeeds = 10

// Source is a source as the operator sees it.
type Source struct {
	source.Config
	// Kind is site, feed, sitemap or folder. That of a URL is empty until its first visit.
	Kind string `json:"kind"`
	// Location is where the URL redirects to, if it does.
	Location string `json:"location,omitempty"`
	// Pages are stored and not removed.
	Pages   int        `json:"pages"`
	Visited *time.Time `json:"visited"`
	Next    *time.Time `json:"next"`
	// Paused is the end of a pause that its server has asked for, or that follows its failures.
	Paused *time.Time `json:"paused_until,omitempty"`
	// Feeds are those polled for it.
	Feeds   []Feed `json:"feeds,omitempty"`
	Problem string `json:"problem,omitempty"`
}

var sourceKinds = map[visit.Kind]string{visit.Page: "site", visit.Feed: "feed", visit.Sitemap: "sitemap"}

// Feed is a feed of a source.
type Feed struct {
	URL string `json:"url"`
	// Covered says that an aggregated feed is polled in its place.
	Covered bool `json:"covered,omitempty"`
	// Slow says why a trusted feed cannot meet 15 minutes.
	Slow    string `json:"slow,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// Overview is all the sources, with advice on how to ask their servers less.
type Overview struct {
	Sources []Source `json:"sources"`
	Advice  []string `json:"advice,omitempty"`
}

// Sources lists the sources in the order of their URLs.
func (st *Status) Sources() (Overview, error) {
	overview := Overview{Sources: []Source{}}
	err := st.db.View(func(tx crawldb.Tx) error {
		pages, shells := tx.PagesBySource(), shellFinder{}
		err := tx.Faulty("", func(l store.Listing) bool {
			shells.see(l)
			return true
		})
		if err != nil {
			return err
		}
		all, feeds := slices.Collect(frontier.Feeds(tx.Tx, "")), map[string][]frontier.Entry{}
		for _, e := range all {
			feeds[e.Source] = append(feeds[e.Source], e)
		}
		for _, s := range st.db.Sources.All() {
			described, err := st.describeSource(tx, s, feeds[s.URL])
			if err != nil {
				return err
			}
			described.Pages, described.Problem = pages[s.URL], cmp.Or(described.Problem, shells.advice(tx, s))
			overview.Sources = append(overview.Sources, described)
		}
		overview.Advice = st.adviseOnAggregates(all)
		return nil
	})
	return overview, err
}

func (st *Status) describeSource(tx crawldb.Tx, s crawldb.Source, feeds []frontier.Entry) (d Source, err error) {
	origin := weburl.Origin(s.Location)
	start, _ := tx.Entry(s.Location)
	outage := tx.OutageOf(s)
	d = Source{
		Config: s.Config, Kind: sourceKinds[s.Kind], Visited: st.local(start.Visited), Next: st.nextVisit(start, outage),
		Problem: cmp.Or(st.describeOutage(origin, outage), st.sourceProblem(tx, s)).String(),
	}
	if s.IsFolder() {
		d.Kind, d.Visited = "folder", st.local(s.Synced)
	}
	if s.Location != s.URL {
		d.Location = s.Location
	}
	if outage.Until.After(st.db.Now()) {
		d.Paused = st.local(outage.Until)
	}
	for _, e := range feeds {
		f := Feed{URL: e.URL, Covered: e.LastPoll().Covered}
		if !e.Start && !strings.Contains(d.Problem, e.URL) { // or else it has been said
			f.Problem = e.Problem.String()
		}
		if s.Trusted {
			slow, err := st.whySlow(tx, e)
			if err != nil {
				return Source{}, err
			}
			f.Slow = slow.String()
		}
		d.Feeds = append(d.Feeds, f)
	}
	return d, nil
}

func (st *Status) adviseOnAggregates(feeds []frontier.Entry) (advice []string) {
	byAddress, aggregated := map[string][]string{}, map[string]bool{}
	for _, e := range feeds {
		if s, _ := st.db.Sources.Get(e.Source); e.Poll != nil && !e.Retired() && !s.Own {
			byAddress[e.Poll.Address] = append(byAddress[e.Poll.Address], e.URL)
			aggregated[e.Poll.Address] = aggregated[e.Poll.Address] || s.Aggregate
		}
	}
	for _, address := range slices.Sorted(maps.Keys(byAddress)) {
		switch urls := byAddress[address]; {
		case aggregated[address] && len(urls) == 1:
			advice = append(advice, urls[0]+" is an aggregated feed, which only stands in for blogs that you follow; "+
				"add those too, or add it again without --aggregate to take all its entries")
		case !aggregated[address] && len(urls) >= manyFeeds:
			advice = append(advice, fmt.Sprintf("%d feeds, such as %s, share the server at %s; "+
				"if it has one feed for all its blogs, add that with --aggregate", len(urls), urls[0], address))
		}
	}
	return advice
}
