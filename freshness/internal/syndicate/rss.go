package syndicate

import (
	"cmp"
	"encoding/xml"
	"html"
	"time"
)

// ttl is in minutes, and short enough for another Freshet that polls us to keep its 15-minute promise. A reader who cannot wait that
// long subscribes at the hub.
const ttl = 5

type rssFeed struct {
	XMLName     xml.Name  `xml:"rss"`
	Version     string    `xml:"version,attr"`
	AtomSpace   string    `xml:"xmlns:atom,attr"`
	Title       string    `xml:"channel>title"`
	Link        string    `xml:"channel>link"`
	Description string    `xml:"channel>description"`
	Built       string    `xml:"channel>lastBuildDate"`
	TTL         int       `xml:"channel>ttl"`
	Links       []link    `xml:"channel>atom:link"`
	Items       []rssItem `xml:"channel>item"`
}

type rssItem struct {
	Title       string     `xml:"title"`
	Link        string     `xml:"link"`
	Description string     `xml:"description,omitempty"`
	GUID        rssGUID    `xml:"guid"`
	Date        string     `xml:"pubDate"`
	Source      *rssSource `xml:"source"`
	Edited      string     `xml:"atom:updated,omitempty"`

	Enclosures []rssEnclosure `xml:"enclosure"`
}

type rssEnclosure struct {
	URL    string `xml:"url,attr"`
	Length int64  `xml:"length,attr"`
	Type   string `xml:"type,attr"`
}

type rssGUID struct {
	IsLink bool   `xml:"isPermaLink,attr"`
	ID     string `xml:",chardata"`
}

type rssSource struct {
	URL   string `xml:"url,attr"`
	Title string `xml:",chardata"`
}

// rss escapes descriptions twice, because readers take them for HTML.
func (f Feed) rss() rssFeed {
	date := func(t time.Time) string { return t.UTC().Format(time.RFC1123Z) }
	feed := rssFeed{
		Version: "2.0", AtomSpace: atomSpace, Title: f.Title, Link: f.Home, Description: html.EscapeString(f.Description),
		Built: date(f.Updated()), TTL: ttl, Links: f.links(RSS),
	}
	for _, item := range f.Items {
		entry := rssItem{
			Title: item.title(), Link: item.URL, Description: cmp.Or(item.HTML, html.EscapeString(item.Summary)),
			GUID: rssGUID{item.ID == item.URL, item.ID}, Date: date(item.Updated), Edited: stamp(item.Edited),
		}
		for _, file := range item.Enclosures {
			entry.Enclosures = append(entry.Enclosures, rssEnclosure{file.URL, file.Length, file.mediaType()})
		}
		if item.Source != "" {
			entry.Source = &rssSource{item.Source, item.sourceTitle()}
		}
		feed.Items = append(feed.Items, entry)
	}
	return feed
}
