package describe

import (
	"cmp"
	"slices"
	"strings"

	"freshet/crawl"
	"freshet/freshness/websub"
)

// Source is a source with its health in words.
type Source struct {
	crawl.Source
	Hubs []websub.Status `json:"hubs,omitempty"`
}

// KindName is site, feed, sitemap or folder, once that is known.
func (s Source) KindName() string { return cmp.Or(s.Kind, "not read yet") }

// Health tells of its feeds, its hubs and its problems.
func (s Source) Health() []Fact {
	var f facts
	f.add("now at", s.Location)
	for _, feed := range s.Feeds {
		f.add("feed", when(feed.URL != cmp.Or(s.Location, s.URL), feed.URL))
		f.add("polled", when(feed.Covered, "daily, because an aggregated feed carries its entries"))
		f.fault("the feed cannot be found within 15 minutes of posting:", feed.Slow)
		f.fault("the feed:", feed.Problem)
	}
	for _, hub := range s.Hubs {
		if hub.Until != nil {
			f.add("hub", hub.Hub+", subscribed until "+hub.Until.Format("2006-01-02 15:04"))
		} else {
			f.add("hub", hub.Hub+", not subscribed")
		}
		f.fault("the hub:", hub.Problem)
	}
	f.fault("", s.Problem)
	return f
}

// HasProblem says that something in its health needs the operator.
func (s Source) HasProblem() bool {
	return slices.ContainsFunc(s.Health(), func(f Fact) bool { return f.Fault })
}

// Losses says what the new patterns of sources would remove, or is empty.
func Losses(results []crawl.Added) string {
	var losses []string
	for _, added := range results {
		if added.Lost > 0 {
			losses = append(losses, "T"+added.Loss()[1:]+".")
		}
	}
	return strings.Join(losses, "\n")
}
