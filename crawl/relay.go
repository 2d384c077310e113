package crawl

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/scope"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// FeedFormat is the kind of document that a feed is.
type FeedFormat string

// The formats, each in all its versions.
const (
	RSS      FeedFormat = feed.RSS
	Atom     FeedFormat = feed.Atom
	JSONFeed FeedFormat = feed.JSON
)

// FeedDocument is one document of a feed that is marked for relay, whether it was polled or pushed.
type FeedDocument struct {
	// Source is the URL that the operator added: the feed, or its site. It stays the same when the feed moves.
	Source string
	// URL is the feed's, and Home its site's.
	URL, Home, Title, ContentType string
	Format                        FeedFormat
	// Pushed says that a hub delivered it, so it may be only a part of the feed.
	Pushed bool
	// Entries are in the feed's order.
	Entries []FeedEntry
}

// Enclosure is a file that goes with a FeedEntry. Its Length is in bytes, or 0 if that is not known.
type Enclosure struct {
	URL, Type string
	Length    int64
}

// FeedEntry is an entry of a FeedDocument. Title and Summary are plain text.
type FeedEntry struct {
	ID, URL, Title, Summary, HTML string
	// Feed is the one that it came from, which an aggregated feed may name.
	Feed               string
	Published, Updated time.Time
	Enclosures         []Enclosure
	// New is false in a feed's first document, for an entry of the last one, and for an old one that slides back in.
	New bool
}

// relay passes a feed's entries on, in the transaction that takes them.
func (v *visit) relay(tx *store.Tx, doc feed.Feed, items []feed.Entry, last frontier.Poll) error {
	if !v.source.Relay || v.opts.Relay == nil || doc.Format == "" {
		return nil
	}
	document := FeedDocument{
		Source: v.source.URL, URL: v.entry.URL, Home: cmp.Or(doc.Link, v.source.URL), Title: doc.Title,
		Format: FeedFormat(doc.Format), ContentType: v.response.Header.Get("Content-Type"), Pushed: v.response.URL == "",
	}
	for _, item := range items {
		if document.Pushed && !scope.SameSite(v.entry.URL, item.URL) {
			continue // the hub cannot speak for it; it is relayed once the feed itself has shown it
		}
		_, seen := last.Items[itemID(item)]
		entry := FeedEntry{
			ID: itemID(item), URL: item.URL, Title: item.Title, Summary: item.Summary, HTML: item.HTML,
			Feed: cmp.Or(item.Source, v.entry.URL), Published: item.Published, Updated: item.Updated, New: !seen && !isOld(item, last),
		}
		for _, file := range item.Enclosures {
			entry.Enclosures = append(entry.Enclosures, Enclosure(file))
		}
		document.Entries = append(document.Entries, entry)
	}
	return v.opts.Relay(tx, document)
}

// Relayed returns the source of a feed that is marked for relay, given any name that Feeds knows it by.
func (c *Crawler) Relayed(url string) (source string, ok bool, err error) {
	s, found := c.sources.find(url)
	if !found {
		err = c.store.View(func(tx *store.Tx) error {
			feeds, err := feedsNamed(tx, []string{url})
			if len(feeds) > 0 {
				s, _ = c.sources.get(feeds[0].Source)
			}
			return err
		})
	}
	return s.URL, s.Relay, err
}

// Feeds returns where we fetch the feeds and start pages that URLs in normal form name:
// by that address, by one that redirects to it, or by the self link that goes with their hubs.
func (c *Crawler) Feeds(urls []string) (followed []string, err error) {
	err = c.store.View(func(tx *store.Tx) error {
		feeds, err := feedsNamed(tx, urls)
		for _, e := range feeds {
			followed = append(followed, e.URL)
		}
		return err
	})
	return followed, err
}

func feedsNamed(tx *store.Tx, urls []string) (feeds []frontier.Entry, err error) {
	take := func(url string) bool {
		e, _, failed := frontier.Get(tx, url)
		if e.Canonical != "" && e.Status/100 == 3 {
			e, _, failed = frontier.Get(tx, e.Canonical)
		}
		followed := (e.Kind == frontier.Feed || e.Start) && !page.BuiltIn(e.URL)
		if err = cmp.Or(err, failed); followed {
			feeds = append(feeds, e)
		}
		return followed
	}
	if others := slices.DeleteFunc(slices.Clone(urls), take); len(others) > 0 {
		failed := topics.Scan(tx, "", func(_ string, t Topic) bool {
			// Whoever knows only the self link must not be given a feed that takes a token in its query.
			self, _ := weburl.Normalize(t.Self)
			if slices.Contains(others, self) && (strings.Contains(self, "?") || !strings.Contains(t.URL, "?")) {
				take(t.URL)
			}
			return true
		})
		err = cmp.Or(err, failed)
	}
	return feeds, err
}

// FillRelays has the feed of each relayed source read again, changed or not, unless the relay has had a document of it.
func (c *Crawler) FillRelays(filled func(tx *store.Tx, source string) bool) error {
	var empty []string
	err := c.store.View(func(tx *store.Tx) error {
		for _, s := range c.sources.all() {
			if !s.Relay || filled(tx, s.URL) {
				continue
			}
			e, _, err := frontier.Get(tx, cmp.Or(s.Feed, s.Location))
			if err != nil {
				return err
			}
			if e.Kind == frontier.Feed && e.Copy.Hash != 0 {
				empty = append(empty, e.URL)
			}
		}
		return nil
	})
	if err != nil || len(empty) == 0 {
		return err
	}
	return c.write(func(tx *store.Tx) error {
		for _, url := range empty {
			e, known, err := frontier.Get(tx, url)
			if e.Copy = (frontier.Copy{}); known {
				err = c.hurry(tx, e, frontier.News)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
