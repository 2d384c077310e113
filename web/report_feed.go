package web

import (
	"context"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"time"

	"freshet/freshness/track"
	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/transparency"
)

type reportFeedLink struct {
	Rel  string `xml:"rel,attr"`
	Type string `xml:"type,attr,omitempty"`
	Href string `xml:"href,attr"`
}

type reportFeedEntry struct {
	ID      string           `xml:"id"`
	Title   string           `xml:"title"`
	Updated time.Time        `xml:"updated"`
	Links   []reportFeedLink `xml:"link"`
}

// ReportFeedPath is the route of ReportFeed.
const ReportFeedPath = archivePath + "feed.xml"

// ReportFeed returns the feed of the monthly reports, as it is served and as our hub delivers it.
func ReportFeed(ctx context.Context, reports Reports, publicURL string, c config.Config, locale i18n.Locale) ([]byte, error) {
	index, err := reports.Index(ctx)
	if err != nil {
		return nil, err
	}
	root := strings.TrimRight(publicURL, "/")
	return reportFeed(index, locale.Branded(c.Brand.Name), reportLinks{root: root}, append([]string{root + track.HubPath}, c.Hub.Ping...)...)
}

// reportFeed has an entry for each revision, so that a reader hears of a correction too.
func reportFeed(index transparency.Index, locale i18n.Locale, links reportLinks, hubs ...string) ([]byte, error) {
	type entry struct {
		reportFeedEntry
		Summary string `xml:"summary"`
	}
	// The ids name no address, so they hold when the service moves and in an exported copy.
	id := fmt.Sprintf("urn:freshet:reports:%d", index.Began.UnixNano())
	feed := struct {
		XMLName xml.Name `xml:"http://www.w3.org/2005/Atom feed"`
		reportFeedEntry
		Author  string  `xml:"author>name"`
		Entries []entry `xml:"entry"`
	}{Author: locale.Brand(), reportFeedEntry: reportFeedEntry{id, locale.Text("feed.reports"), index.Began, []reportFeedLink{
		{"self", "application/atom+xml", links.Feed()}, {"alternate", "text/html", links.Page(archivePath)},
	}}}
	for _, hub := range hubs {
		feed.Links = append(feed.Links, reportFeedLink{Rel: "hub", Href: hub})
	}
	for _, r := range index.Frozen {
		title, route := locale.Text("page.report", "month", r.Month.Message()), archivePath+r.Name().String()
		if r.Revision > 1 {
			title = locale.Text("feed.revision", "title", title, "revision", r.Revision)
		}
		summary := locale.Say(i18n.Join("list.space", append([]i18n.Message{r.Corrects(), r.Scope()}, r.Summary()...)...))
		feed.Entries = append(feed.Entries, entry{reportFeedEntry{id + ":" + r.Name().String(), title, r.Made, []reportFeedLink{
			{"alternate", "text/html", links.Page(route)},
			{"related", "application/json", links.File(route + ".json")},
			{"related", "text/csv", links.File(route + ".csv")},
		}}, summary})
	}
	slices.SortStableFunc(feed.Entries, func(a, b entry) int { return b.Updated.Compare(a.Updated) })
	if len(feed.Entries) > 0 {
		feed.Updated = feed.Entries[0].Updated
	}
	body, err := xml.MarshalIndent(feed, "", "  ")
	return append([]byte(xml.Header), body...), err
}
