package check

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"freshet/crawl/extract"
	"freshet/crawl/internal/feed"
	"freshet/internal/nullable"
)

// Feed is a feed, with its entries as they stand and advice for its publisher.
type Feed struct {
	Format feed.Format `json:"format"`
	Title  string      `json:"title"`
	Link   *string     `json:"link"`
	Self   *string     `json:"self"`
	Hubs   []string    `json:"hubs"`
	// MinInterval is how many seconds the feed asks for between polls.
	MinInterval float64  `json:"min_interval"`
	Entries     []Entry  `json:"entries"`
	Advice      []Advice `json:"advice"`
}

// Entry is one entry of a feed.
type Entry struct {
	URL       *string    `json:"url"`
	Title     string     `json:"title"`
	Published *time.Time `json:"published"`
	Updated   *time.Time `json:"updated"`
	ID        *string    `json:"id"`
	Summary   string     `json:"summary"`
}

// Advice says whether one aspect of a feed is correct and, if not, what to do.
type Advice struct {
	Topic AdviceTopic `json:"topic"`
	OK    bool        `json:"ok"`
	Note  string      `json:"note"`
}

// AdviceTopic is the aspect of a feed that a piece of Advice is about.
type AdviceTopic string

// The topics, in the order in which they are given.
const (
	onSyntax     AdviceTopic = "syntax"
	onValidators AdviceTopic = "validators"
	onLinks      AdviceTopic = "links"
	onGUIDs      AdviceTopic = "guids"
	onDates      AdviceTopic = "dates"
)

func readFeed(in extract.Input, now time.Time) (*Feed, error) {
	f, err := feed.ParseAll(in.Body, in.URL, in.Header)
	if err != nil {
		return nil, err
	}
	r := &Feed{
		Format: f.Format, Title: f.Title, Link: nullable.IfZero(f.Link), Self: nullable.IfZero(f.Self), Hubs: nullable.EmptyIfNil(f.Hubs),
		MinInterval: f.Hints.MinInterval.Seconds(), Entries: make([]Entry, len(f.Entries)),
	}
	for i, e := range f.Entries {
		r.Entries[i] = Entry{nullable.IfZero(e.URL), e.Title, nullable.IfZero(e.Published), nullable.IfZero(e.Updated), nullable.IfZero(e.ID), e.Summary}
	}
	r.Advice = []Advice{advise(onSyntax, "no fault found", f.Damage)}
	if in.Header != nil {
		r.Advice = append(r.Advice, adviseOnValidators(in.Header))
	}
	if len(f.Entries) > 0 {
		r.Advice = append(r.Advice, adviseOnEntries(f.Entries, now)...)
	}
	return r, nil
}

// advise gives the faults that are not empty or, if there are none, the praise.
func advise(topic AdviceTopic, praise string, faults ...string) Advice {
	faults = slices.DeleteFunc(faults, func(fault string) bool { return fault == "" })
	if len(faults) == 0 {
		return Advice{topic, true, praise}
	}
	return Advice{topic, false, strings.Join(faults, ". Also, ")}
}

// adviseOnValidators judges by one response: a second request in a row is what servers answer with 429.
func adviseOnValidators(header http.Header) Advice {
	etag, modified := strings.TrimPrefix(header.Get("ETag"), "W/"), header.Get("Last-Modified")
	var sent, faults []string
	if etag != "" {
		sent = append(sent, "ETag")
		if len(etag) < 2 || etag[0] != '"' || etag[len(etag)-1] != '"' {
			faults = append(faults, "the ETag is not in double quotes, so caches may ignore it")
		}
	}
	if modified != "" {
		sent = append(sent, "Last-Modified")
		if _, err := http.ParseTime(modified); err != nil {
			faults = append(faults, "Last-Modified is not an HTTP date; write it as "+time.Unix(0, 0).UTC().Format(http.TimeFormat))
		} else if etag == "" && modified == header.Get("Date") {
			faults = append(faults, "Last-Modified is the time of the request, so it may never match; send the time of the last change")
		}
	}
	if sent == nil {
		faults = append(faults, "the server sends neither ETag nor Last-Modified, so every poll downloads the whole feed; send one, and answer 304 when it matches")
	}
	return advise(onValidators, "the server sends "+strings.Join(sent, " and "), faults...)
}

func adviseOnEntries(entries []feed.Entry, now time.Time) []Advice {
	count := func(fault string, has func(feed.Entry) bool) string {
		n := 0
		for _, e := range entries {
			if has(e) {
				n++
			}
		}
		if n == 0 {
			return ""
		}
		return fmt.Sprintf("%d of %d with %s", n, len(entries), fault)
	}
	ids, stamps := map[string]int{}, map[time.Time]int{}
	for _, e := range entries {
		ids[e.ID]++
		stamps[e.Published]++
	}
	const clockSlack, fewest = 5 * time.Minute, 3
	return []Advice{
		advise(onLinks, "every entry has one",
			count("no http(s) link; such entries cannot be indexed", func(e feed.Entry) bool { return e.URL == "" })),
		advise(onGUIDs, "every entry has its own",
			count("no guid or id; give each one that never changes", func(e feed.Entry) bool { return e.ID == "" }),
			count("a guid that another entry has too; readers will take them for one", func(e feed.Entry) bool { return e.ID != "" && ids[e.ID] > 1 })),
		advise(onDates, "every entry has a time and a zone",
			count("no readable date; use RFC 822 in RSS and RFC 3339 elsewhere", func(e feed.Entry) bool { return e.Published.IsZero() }),
			count("no time of day or no clear zone; end each date in an offset such as +0100", func(e feed.Entry) bool { return e.VagueDate }),
			count("a date in the future; check the zone and the server's clock", func(e feed.Entry) bool { return e.Published.After(now.Add(clockSlack)) }),
			count("the same time; give each post's own, not that of the build", func(e feed.Entry) bool {
				return !e.Published.IsZero() && !e.VagueDate && len(entries) >= fewest && stamps[e.Published] == len(entries)
			})),
	}
}
