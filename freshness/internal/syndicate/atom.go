package syndicate

import (
	"cmp"
	"encoding/xml"
	"net/url"
)

const atomSpace = "http://www.w3.org/2005/Atom"

type link struct {
	Rel    string `xml:"rel,attr"`
	Type   string `xml:"type,attr,omitempty"`
	Href   string `xml:"href,attr"`
	Length int64  `xml:"length,attr,omitempty"`
}

// atomHead is what a feed, an entry and an entry's source have in common.
type atomHead struct {
	ID      string `xml:"id"`
	Title   string `xml:"title"`
	Updated string `xml:"updated"`
	Links   []link `xml:"link"`
}

type atomFeed struct {
	XMLName xml.Name `xml:"http://www.w3.org/2005/Atom feed"`
	atomHead
	Subtitle string      `xml:"subtitle"`
	Author   string      `xml:"author>name"`
	Entries  []atomEntry `xml:"entry"`
}

type atomEntry struct {
	atomHead
	Published string       `xml:"published,omitempty"`
	Summary   string       `xml:"summary,omitempty"`
	Content   *atomContent `xml:"content"`
	Source    *atomHead    `xml:"source"`
}

type atomContent struct {
	Type string `xml:"type,attr"`
	Base string `xml:"xml:base,attr"`
	Body string `xml:",chardata"`
}

func (f Feed) links(format Format) []link {
	links := []link{{Rel: "self", Type: format.mediaType(), Href: f.Self}}
	for _, hub := range f.Hubs {
		links = append(links, link{Rel: "hub", Href: hub})
	}
	if f.Next != "" {
		links = append(links, link{Rel: "next", Type: format.mediaType(), Href: f.Next})
	}
	return links
}

func (f Feed) atom() atomFeed {
	feed := atomFeed{
		atomHead: atomHead{f.Self, f.Title, stamp(f.Updated()), append(f.links(Atom), link{Rel: "alternate", Type: "text/html", Href: f.Home})},
		Subtitle: f.Description, Author: f.Author,
	}
	for _, item := range f.Items {
		entry := atomEntry{
			atomHead:  atomHead{item.AtomID(), item.title(), stamp(item.modified()), []link{{Rel: "alternate", Href: item.URL}}},
			Published: stamp(item.Published), Summary: item.Summary,
		}
		if item.HTML != "" {
			entry.Content = &atomContent{"html", item.URL, item.HTML}
		}
		for _, file := range item.Enclosures {
			entry.Links = append(entry.Links, link{"enclosure", file.Type, file.URL, file.Length})
		}
		if item.Source != "" {
			entry.Source = &atomHead{item.Source, item.sourceTitle(), stamp(cmp.Or(item.Published, item.Updated)), []link{{Rel: "self", Href: item.Source}}}
		}
		feed.Entries = append(feed.Entries, entry)
	}
	return feed
}

// AtomID is the item's id in Atom, which takes no opaque string such as an RSS guid may be.
func (i Item) AtomID() string {
	if u, err := url.Parse(i.ID); err == nil && u.IsAbs() {
		return i.ID
	}
	return cmp.Or(i.IRI, i.URL)
}
