// Package syndicate writes one feed as Atom, RSS, JSON Feed or a list of URLs. Whatever a text holds, it stays text.
package syndicate

import (
	"cmp"
	"encoding/xml"
	"strings"
	"time"

	"freshet/internal/weburl"
)

// Format is a way to write a feed.
type Format string

// The formats. The text format is a URL a line, which is also a valid sitemap.
const (
	Atom Format = "atom"
	RSS  Format = "rss"
	JSON Format = "json"
	text Format = "text"
)

// Formats lists every format.
var Formats = []Format{Atom, RSS, JSON, text}

// mediaType is the format's type without parameters.
func (f Format) mediaType() string {
	switch f {
	case RSS:
		return "application/rss+xml"
	case JSON:
		return "application/feed+json"
	case text:
		return "text/plain"
	}
	return "application/atom+xml"
}

// ContentType is the value of the Content-Type header.
func (f Format) ContentType() string { return f.mediaType() + "; charset=utf-8" }

// Partial reports whether WebSub lets a delivery in this format hold the new entries alone.
func (f Format) Partial() bool { return f == Atom || f == RSS }

// Feed is one document of a feed.
type Feed struct {
	Title, Description, Author string
	// Self is the feed's own address, Home its page, and Next the document with older items.
	Self, Home, Next string
	Hubs             []string
	// Began is used as the feed's date while it has no items.
	Began time.Time
	Items []Item
}

// Item is an entry of a feed. All but HTML is plain text.
type Item struct {
	ID string `json:"id"`
	// IRI is its id in Atom, where that cannot be made from ID and URL.
	IRI     string `json:"iri,omitempty"`
	URL     string `json:"url"`
	Title   string `json:"title,omitempty"`
	Summary string `json:"summary,omitempty"`
	HTML    string `json:"html,omitempty"`
	// Source is the URL of the feed that the item came from.
	Source string `json:"source,omitempty"`
	// Published may be unknown. Updated is the item's date in this feed. Edited is the time of its last edit, if it has had one.
	Published time.Time `json:"published,omitzero"`
	Updated   time.Time `json:"updated"`
	Edited    time.Time `json:"edited,omitzero"`

	Enclosures []Enclosure `json:"enclosures,omitempty"`
}

// Enclosure is a file that goes with an item. Its Length is in bytes, or 0 if that is not known.
type Enclosure struct {
	URL    string `json:"url"`
	Type   string `json:"type,omitempty"`
	Length int64  `json:"length,omitempty"`
}

// mediaType is for the formats that require one.
func (e Enclosure) mediaType() string { return cmp.Or(e.Type, "application/octet-stream") }

func (i Item) modified() time.Time { return cmp.Or(i.Edited, i.Updated) }

func (i Item) title() string { return cmp.Or(i.Title, i.URL) }

func (i Item) sourceTitle() string { return weburl.Host(i.Source) }

// Updated is the date of the newest item or edit.
func (f Feed) Updated() time.Time {
	if len(f.Items) == 0 {
		return f.Began
	}
	var newest time.Time
	for _, item := range f.Items {
		if item.modified().After(newest) {
			newest = item.modified()
		}
	}
	return newest
}

// Link is the value of the Link header that WebSub asks for.
func (f Feed) Link() string {
	var links []string
	for _, hub := range f.Hubs {
		links = append(links, "<"+hub+`>; rel="hub"`)
	}
	return strings.Join(append(links, "<"+f.Self+`>; rel="self"`), ", ")
}

// Write returns the feed in a format.
func (f Feed) Write(format Format) ([]byte, error) {
	switch format {
	case RSS:
		return marshalXML(f.rss())
	case JSON:
		return f.json()
	case text:
		var urls []byte
		for _, item := range f.Items {
			urls = append(append(urls, item.URL...), '\n')
		}
		return urls, nil
	}
	return marshalXML(f.atom())
}

func marshalXML[T any](document T) ([]byte, error) {
	body, err := xml.MarshalIndent(document, "", "  ")
	return append(append([]byte(xml.Header), body...), '\n'), err
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
