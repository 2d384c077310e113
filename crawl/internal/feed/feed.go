// Package feed reads RSS, Atom and JSON Feed into one shape, with plain-text
// titles, times in UTC and links in normal form.
package feed

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"freshet/crawl/internal/decode"
	"freshet/crawl/internal/laxml"
	"freshet/crawl/internal/panics"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// The limits on one feed. Entries and hubs beyond the limit are left out.
const (
	MaxBytes   = 32 << 20
	maxEntries = 10_000
	maxHubs    = 8
	maxID      = 1024 // bytes; a longer id is replaced by the entry's URL
	maxTitle   = 1000 // characters
	maxSummary = 2000
)

// errNotFeed means that a document is something else.
var errNotFeed = i18n.NewError("read.not_a_feed")

// Format is the kind of document that a feed is.
type Format string

// The formats, each in all its versions.
const (
	RSS  Format = "RSS"
	Atom Format = "Atom"
	JSON Format = "JSON Feed"
)

// Feed is one document of a feed.
type Feed struct {
	Format Format
	Title  string
	// Link is the site's address, and Self the one that the feed gives as its own, spelt as the feed spells it.
	Link, Self string
	Hubs       []string
	// Next is the document with older entries, if there is one.
	Next string
	// Complete says that an entry which is absent has been deleted (RFC 5005).
	// Expired says that the feed will never change again.
	Complete, Expired bool
	Hints             Hints
	// Entries are in the feed's order.
	Entries []Entry
	Deleted []Tombstone
	// Damage says what is wrong with a document that could still be read.
	Damage string

	// Stopped says why the document was not read to its end, if it was not.
	Stopped laxml.Error
}

// Entry is one post.
type Entry struct {
	// ID is unique in a Feed from Parse. Where the feed gives none that will do, it is the URL.
	ID  string
	URL string
	// Title and Summary are plain text. HTML is the full content, if the feed has it.
	Title, Summary string
	HTML           string
	// Published is Updated where the feed gives only that. It may lie in the future.
	Published, Updated time.Time
	// VagueDate says that Published had no usable zone or time of day.
	VagueDate bool
	// Source is the URL of the feed that the entry claims to be copied from.
	Source     string
	Enclosures []Enclosure
}

// Key identifies the entry within its feed.
func (e Entry) Key() string { return cmp.Or(e.ID, e.URL) }

// Tombstone says that the entry with an ID was deleted (RFC 6721).
type Tombstone struct {
	ID   string
	When time.Time
}

// Parse reads a feed that was served from url with header, which may be nil.
// Every entry that it returns has a URL.
func Parse(body []byte, url string, header http.Header) (Feed, error) {
	return withDistinctEntries(ParseAll(body, url, header))
}

// ParseWithRoutes is Parse for a rendered source, whose pages may differ in their routes alone.
func ParseWithRoutes(body []byte, url string, header http.Header) (Feed, error) {
	return withDistinctEntries(parseAll(body, url, header, true))
}

func withDistinctEntries(f Feed, err error) (Feed, error) {
	if f.Entries = distinct(f.Entries); f.Entries == nil && f.Stopped != "" {
		return Feed{}, fmt.Errorf("broken %s feed: %w", f.Format, f.Stopped)
	}
	return f, err
}

// ParseAll is Parse with the entries as they stand: repeated, without ID or without URL.
func ParseAll(body []byte, url string, header http.Header) (Feed, error) {
	return parseAll(body, url, header, false)
}

func parseAll(body []byte, url string, header http.Header, routes bool) (_ Feed, err error) {
	defer panics.Catch(&err)
	if len(body) > MaxBytes {
		return Feed{}, i18n.NewError("read.large_feed", "limit", MaxBytes>>20)
	}
	parse, text := parseXML, decode.Text(body, header.Get("Content-Type"))
	if object, ok := findJSON(text); ok {
		parse, text = parseJSON, object
	}
	f, err := parse(text, url)
	if err != nil {
		return Feed{}, err
	}
	f.Link = weburl.WithoutRoute(f.Link)
	for i := 0; i < len(f.Entries) && !routes; i++ {
		f.Entries[i].URL = weburl.WithoutRoute(f.Entries[i].URL)
	}
	f.takeLinkHeaders(header, url)
	f.Hubs = f.Hubs[:min(len(f.Hubs), maxHubs)]
	if len(f.Entries) > maxEntries {
		f.Entries = f.Entries[:maxEntries]
		f.Damage = fmt.Sprintf("only the first %d entries are read", maxEntries)
	}
	f.Complete = f.Complete && f.Damage == ""
	f.applyTombstones()
	return f, nil
}

// Sniff tells whether body is a feed, judging by its start.
func Sniff(body []byte) bool {
	text := decode.Text(body[:min(len(body), 16<<10)], "")
	if _, ok := findJSON(text); ok {
		return strings.Contains(text, "jsonfeed.org") || strings.Contains(string(body[max(0, len(body)-1024):]), "jsonfeed.org")
	}
	root, ok := laxml.Root(text, roots...)
	return ok && formatOf(root) != ""
}

// findJSON returns a JSON document without the PHP warnings that may precede it, each of which ends in a line number.
func findJSON(text string) (object string, ok bool) {
	object = strings.TrimSpace(text[len(phpWarnings().FindString(text)):])
	return object, strings.HasPrefix(object, "{")
}

var phpWarnings = lazyRegexp(`^(?:\s*(?:<br ?/?>\s*)?(?:<b>)?(?:PHP )?(?:Warning|Notice|Deprecated|Strict Standards)\b.* on line (?:<b>)?\d+(?:</b>)?(?:<br ?/?>)?)*`)

// distinct keeps the latest copy of each entry that has a URL.
func distinct(entries []Entry) []Entry {
	var kept []Entry
	place := map[string]int{}
	for _, e := range entries {
		if e.URL == "" && len(e.Enclosures) > 0 { // a podcast's episode often has no page
			e.URL = e.Enclosures[0].URL
		}
		if e.URL == "" {
			continue
		}
		// Some generators give every post the same id. Merging them would lose posts.
		if i, taken := place[e.ID]; e.ID == "" || len(e.ID) > maxID || taken && kept[i].URL != e.URL {
			e.ID = e.URL
		}
		if i, taken := place[e.ID]; !taken {
			place[e.ID] = len(kept)
			kept = append(kept, e)
		} else if e.Updated.After(kept[i].Updated) {
			kept[i] = e
		}
	}
	return kept
}

// applyTombstones settles an entry that has a tombstone: the later of the two stands.
func (f *Feed) applyTombstones() {
	deleted := map[string]time.Time{}
	for _, t := range f.Deleted {
		deleted[t.ID] = t.When
	}
	f.Entries = slices.DeleteFunc(f.Entries, func(e Entry) bool {
		when, ok := deleted[e.ID]
		if ok && cmp.Or(e.Updated, e.Published).After(when) {
			delete(deleted, e.ID)
			return false
		}
		return ok
	})
	f.Deleted = slices.DeleteFunc(f.Deleted, func(t Tombstone) bool {
		_, stands := deleted[t.ID]
		return !stands
	})
}

// setDates reads an entry's dates as the feed wrote them.
func (e *Entry) setDates(published, updated string) {
	var exact, updatedExact bool
	e.Published, exact = ParseDate(published)
	e.Updated, updatedExact = ParseDate(updated)
	if e.Published.IsZero() {
		e.Published, exact = e.Updated, updatedExact
	}
	e.VagueDate = !exact && !e.Published.IsZero()
}

// resolvePage is resolve for a link that may be an entry's page. It keeps a route.
func resolvePage(base, ref string) string { return weburl.WithRoute(resolve(base, ref), ref) }

// resolve returns a link in normal form, or "" if there is none. Base may be empty.
func resolve(base, ref string) string {
	if ref = strings.TrimSpace(ref); ref == "" {
		return ""
	}
	url, err := weburl.Resolve(base, ref)
	if err != nil {
		url, _ = weburl.Normalize(ref)
	}
	return url
}
