package crawl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"freshet/crawl/frontier"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// So many feeds polled one by one on a server make it worth looking for one that carries them all.
const crowd = 10

// Source is a source as the operator sees it.
type Source struct {
	Addition
	// Kind is empty until the first visit.
	Kind SourceKind `json:"kind"`
	// Location is where the URL redirects to, if it does.
	Location string `json:"location,omitempty"`
	// Pages are stored and not removed.
	Pages   int        `json:"pages"`
	Visited *time.Time `json:"visited"`
	Next    *time.Time `json:"next"`
	// Paused is the end of a pause that its server has asked for or earned.
	Paused *time.Time `json:"paused_until,omitempty"`
	// Feeds are those polled for it.
	Feeds   []Feed `json:"feeds,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// SourceKind is what a source's URL has turned out to serve.
type SourceKind string

// The kinds of source.
const (
	SiteSource    SourceKind = "site"
	FeedSource    SourceKind = "feed"
	SitemapSource SourceKind = "sitemap"
)

var sourceKinds = map[frontier.Kind]SourceKind{frontier.Page: SiteSource, frontier.Feed: FeedSource, frontier.Sitemap: SitemapSource}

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
func (c *Crawler) Sources() (Overview, error) {
	overview := Overview{Sources: []Source{}}
	err := c.store.View(func(tx *store.Tx) error {
		pages := map[string]int{}
		err := tx.Listings("", func(l store.Listing) bool {
			if l.Out() == "" {
				pages[l.Source]++
			}
			return true
		})
		all, failed := frontier.Feeds(tx)
		if err := cmp.Or(err, failed); err != nil {
			return err
		}
		feeds := map[string][]frontier.Entry{}
		for _, e := range all {
			feeds[e.Source] = append(feeds[e.Source], e)
		}
		for _, s := range c.sources.all() {
			described, err := c.describe(tx, s, feeds[s.URL])
			if err != nil {
				return err
			}
			described.Pages = pages[s.URL]
			overview.Sources = append(overview.Sources, described)
		}
		overview.Advice = c.advise(all)
		return nil
	})
	return overview, err
}

func (c *Crawler) describe(tx *store.Tx, s source, feeds []frontier.Entry) (Source, error) {
	origin := weburl.Origin(s.Location)
	start, _, err := frontier.Get(tx, s.Location)
	t, _, failed := troubles.Get(tx, origin)
	fault, faultErr := faultOf(tx, s.URL)
	if err := errors.Join(err, failed, faultErr); err != nil {
		return Source{}, err
	}
	d := Source{Addition: s.Addition, Kind: sourceKinds[s.Kind], Problem: cmp.Or(c.explain(origin, t), c.problem(s), fault)}
	if s.Location != s.URL {
		d.Location = s.Location
	}
	zone := c.opts.Config.Timezone.Location
	if !start.Visited.IsZero() {
		d.Visited = new(start.Visited.In(zone))
	}
	if !start.Due.IsZero() {
		d.Next = new(timeutil.Later(timeutil.Later(start.Due, t.Until), c.wall()).In(zone))
	}
	if t.Until.After(c.wall()) {
		d.Paused = new(t.Until.In(zone))
	}
	for _, e := range feeds {
		f := Feed{URL: e.URL, Covered: e.Poll != nil && e.Poll.Covered}
		if !e.Start && !strings.Contains(d.Problem, e.URL) {
			f.Problem = e.Problem
		}
		if s.Trusted && err == nil {
			f.Slow, err = c.slowness(tx, e)
		}
		d.Feeds = append(d.Feeds, f)
	}
	return d, err
}

func (c *Crawler) advise(feeds []frontier.Entry) (advice []string) {
	alone, aggregated := map[string][]string{}, map[string]bool{}
	for _, e := range feeds {
		if s, _ := c.sources.get(e.Source); e.Poll != nil && !e.Due.IsZero() && !s.Own {
			alone[e.Poll.Address] = append(alone[e.Poll.Address], e.URL)
			aggregated[e.Poll.Address] = aggregated[e.Poll.Address] || s.Aggregate
		}
	}
	for _, address := range slices.Sorted(maps.Keys(alone)) {
		switch urls := alone[address]; {
		case aggregated[address] && len(urls) == 1:
			advice = append(advice, urls[0]+" is an aggregated feed, which only stands in for blogs that you follow; "+
				"add those too, or add it again without --aggregate to take all its entries")
		case !aggregated[address] && len(urls) >= crowd:
			advice = append(advice, fmt.Sprintf("%d feeds, such as %s, share the server at %s; "+
				"if it has one feed for all its blogs, add that with --aggregate", len(urls), urls[0], address))
		}
	}
	return advice
}
