package feed

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"freshet/crawl/internal/laxml"
)

const feedURL = "https://example.org/blog/feed.xml"

func at(stamp string) time.Time {
	t, _ := time.Parse(time.RFC3339, stamp)
	return t
}

func rssOf(channel string) string {
	return `<rss version="2.0"><channel>` + channel + `</channel></rss>`
}

var samples = []struct {
	name, body string
	want       Feed
}{
	{"RSS", `<rss xmlns:a="http://www.w3.org/2005/Atom" xmlns:s="http://purl.org/rss/1.0/modules/syndication/"
		xmlns:c="http://purl.org/rss/1.0/modules/content/" xmlns:m="http://search.yahoo.com/mrss/"><channel>
		<title>AT&amp;amp;T</title><link>/blog/</link><a:link rel="self" href="feed.xml"/><a:link rel="hub" href="/hub"/>
		<image><title>Logo</title><link>/logo</link></image>
		<ttl>10</ttl><s:updatePeriod>hourly</s:updatePeriod><s:updateFrequency>2</s:updateFrequency>
		<skipHours><hour>24</hour><hour>3</hour></skipHours><skipDays><day>Sunday</day></skipDays>
		<item><title>The &lt;video> element</title><m:title>No</m:title><link>a?utm_source=rss</link>
			<pubDate>Mon, 03 Dec 2018 13:03:47 PST</pubDate><description><![CDATA[<p>One</p><p>two</p>]]></description>
			<c:encoded>&lt;p>All&lt;/p></c:encoded><source url="/ann/rss">Ann</source></item>
		<item><guid>https://example.org/b</guid><pubDate>3 Dec 2018 13:03</pubDate></item>
		<item><guid isPermaLink="false">https://example.org/c</guid></item>
		<item><guid>https://example.org/b</guid><link>/d</link></item>
		</channel></rss>`,
		Feed{
			Format: "RSS", Title: "AT&T", Link: "https://example.org/blog/", Self: feedURL, Hubs: []string{"https://example.org/hub"},
			Hints: Hints{MinInterval: 30 * time.Minute, SkipHours: []int{0, 3}, SkipDays: []time.Weekday{time.Sunday}},
			Entries: []Entry{
				{ID: "https://example.org/blog/a", URL: "https://example.org/blog/a", Title: "The <video> element", Summary: "One two",
					HTML: "<p>All</p>", Published: at("2018-12-03T21:03:47Z"), Source: "https://example.org/ann/rss"},
				{ID: "https://example.org/b", URL: "https://example.org/b", Published: at("2018-12-03T13:03:00Z"), VagueDate: true},
				{ID: "https://example.org/d", URL: "https://example.org/d"},
			},
		}},
	{"Atom", `<feed xmlns="http://www.w3.org/2005/Atom" xmlns:t="http://purl.org/atompub/tombstones/1.0" xmlns:h="http://purl.org/syndication/history/1.0">
		<title type="html">&lt;b>Bold&lt;/b></title><h:complete/><link rel="next" href="?page=2"/>
		<t:deleted-entry ref="gone" when="2026-01-02T00:00:00Z"/><t:deleted-entry ref="A b" when="2026-01-02T00:00:00Z"/>
		<entry><id>gone</id><link href="/gone"/><updated>2026-01-02T00:00:00Z</updated></entry>
		<entry xml:base="2026/index.html"><id>A b</id><title>a &lt;b> c</title><updated>2026-01-03T01:00:00+01:00</updated>
			<source><title>Other</title><link href="/other"/><link rel="self" href="/other.atom"/><link rel="hub" href="/no"/></source>
			<link rel="replies" href="r"/><link type="application/pdf" href="p.pdf"/><link href="p"/>
			<content type="xhtml"><x:div xmlns:x="http://www.w3.org/1999/xhtml">1 &lt; 2<x:br/><x:a href="q">q</x:a></x:div></content></entry>
		</feed>`,
		Feed{
			Format: "Atom", Title: "Bold", Complete: true, Next: feedURL + "?page=2", Deleted: []Tombstone{{"gone", at("2026-01-02T00:00:00Z")}},
			Entries: []Entry{{
				ID: "A b", URL: "https://example.org/blog/2026/p", Title: "a <b> c", Source: "https://example.org/other.atom",
				HTML:      `<base href="https://example.org/blog/2026/index.html"><div>1 &lt; 2<br><a href="q">q</a></div>`,
				Published: at("2026-01-03T00:00:00Z"), Updated: at("2026-01-03T00:00:00Z"),
			}},
		}},
	{"JSON Feed", `{"version": "https://jsonfeed.org/version/1.1", "title": "J", "feed_url": "feed.xml", "expired": true,
		"hubs": [{"type": "rssCloud", "url": "/cloud"}, {"type": "WebSub", "url": "/hub"}],
		"items": [{"id": 7, "url": "/a", "external_url": "https://other.example/", "content_text": "1 < 2", "date_published": "2026-01-03T00:00:00Z"}]}`,
		Feed{
			Format: "JSON Feed", Title: "J", Self: feedURL, Expired: true, Hubs: []string{"https://example.org/hub"},
			Entries: []Entry{{ID: "7", URL: "https://example.org/a", HTML: "1 &lt; 2", Published: at("2026-01-03T00:00:00Z")}},
		}},
	{"ill-formed", "Warning: headers already sent\n<?xml version=\"1.1\"?>" + rssOf("<title>R&D&nbsp;\x0b&#0;a < b</p></title><item><link>/a?b=1&copy=2</link></item>"),
		Feed{
			Format: "RSS", Title: "R&D a < b", Damage: "the document is not well-formed XML",
			Entries: []Entry{{ID: "https://example.org/a?b=1&copy=2", URL: "https://example.org/a?b=1&copy=2"}},
		}},
	{"cut short", `<feed><fh:complete/><entry><link href="/a"/></entry><entry><link href="/b"/><title>B`,
		Feed{Format: "Atom", Damage: "the document is cut short", Entries: []Entry{{ID: "https://example.org/a", URL: "https://example.org/a"}}}},
	{"declared entities stay as written", `<!DOCTYPE rss [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;"><!ENTITY f SYSTEM "feed_test.go">]>` + rssOf("<title>&b;&f;</title>"),
		Feed{Format: "RSS", Title: "&b;&f;"}},
}

func TestParse(t *testing.T) {
	for _, c := range samples {
		got, err := Parse([]byte(c.body), feedURL, nil)
		got.Stopped = ""
		if diff := cmp.Diff(c.want, got, cmp.AllowUnexported(Feed{})); err != nil || diff != "" || !Sniff([]byte(c.body)) {
			t.Errorf("%s: %v (-want +got)\n%s", c.name, err, diff)
		}
	}
}

func TestLinkHeadersOverruleTheBody(t *testing.T) {
	header := http.Header{"Link": {`</x>; title="a, <b>; rel=hub"; rel=next, <https://hub.example/?a,b>; REL="hub other"`, `</topic>;rel=self`}}
	f, _ := Parse([]byte(samples[0].body), feedURL, header)
	if got := strings.Join(append(f.Hubs, f.Self), " "); got != "https://hub.example/?a,b https://example.org/topic" {
		t.Errorf("hubs and self: %s", got)
	}
}

func TestTheHeadersCharsetComesBeforeTheDeclaration(t *testing.T) {
	const declaration = `<?xml version="1.0" encoding="windows-1251"?>`
	for contentType, title := range map[string]string{"": "\xec\xb8\xe4", "text/xml; charset=utf-8": "мёд", "text/xml; charset=koi8-r": "\xcd\xa3\xc4"} {
		f, err := Parse([]byte(declaration+rssOf("<title>"+title+"</title>")), feedURL, http.Header{"Content-Type": {contentType}})
		if f.Title != "мёд" {
			t.Errorf("as %q: title %q, %v", contentType, f.Title, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for body, want := range map[string]error{
		"<html><body><rss/></body></html>": errNotFeed,
		`{"items": []}`:                    errNotFeed,
		"":                                 errNotFeed,
		"<rss><channel><item><link>/a":     laxml.ErrCutShort,
		"<rss>" + strings.Repeat("<channel>", 100_000): laxml.ErrTooDeep,
	} {
		if _, err := Parse([]byte(body), feedURL, nil); !errors.Is(err, want) {
			t.Errorf("%.40q: %v, want %v", body, err, want)
		}
	}
}

func TestEntriesAreBounded(t *testing.T) {
	for _, body := range []string{
		rssOf(strings.Repeat("<item/>", 2*maxEntries)),
		`{"version": "https://jsonfeed.org/version/1", "items": [` + strings.Repeat("{},", 2*maxEntries) + `{}]}`,
	} {
		if f, err := ParseAll([]byte(body), feedURL, nil); len(f.Entries) != maxEntries || f.Damage == "" {
			t.Errorf("%.20s: %d entries, damage %q, %v", body, len(f.Entries), f.Damage, err)
		}
	}
}

func TestLongBaseCannotMultiplyTheWork(t *testing.T) {
	body := `<feed xml:base="/` + strings.Repeat("a", 4000) + `/">` + strings.Repeat(`<entry><link href="b"/></entry>`, maxEntries) + `</feed>`
	if f, err := ParseAll([]byte(body), feedURL, nil); len(f.Entries) > maxEntries/2 || f.Damage == "" {
		t.Errorf("%d entries, damage %q, %v", len(f.Entries), f.Damage, err)
	}
}

func TestParseDate(t *testing.T) {
	for written, want := range map[string]string{
		"Mon, 3 Dec 2018 13:03:47 MSK":      "2018-12-03T10:03:47Z",
		"Mon, 03 Dec 18 13:03 +0530 (IST)":  "2018-12-03T07:33:00Z",
		"Пн, 03 дек 2018 13:03:47 +0300":    "2018-12-03T10:03:47Z",
		"December 3rd, 2018 at 1:03 PM EST": "2018-12-03T18:03:00Z",
		"2018-12-03T13:03+01:00":            "2018-12-03T12:03:00Z",
		"2018-12-03 13:03:47 +0100 CET":     "2018-12-03T12:03:47Z",
		"Mon, 03 Dec 2018 13:03:47 XYZ":     "2018-12-03T13:03:47Z dubious",
		"2018-12-03T13:03:47":               "2018-12-03T13:03:47Z dubious",
		"03.12.2018":                        "2018-12-03T00:00:00Z dubious",
		"2018-12":                           "2018-12-01T00:00:00Z dubious",
		"Mon, 01 Jan 0001 00:00:00 +0000":   "",
		"03/12/2018":                        "",
		"30 Feb 2018":                       "",
	} {
		when, exact := ParseDate(written)
		got := stamp(when)
		if !exact && got != "" {
			got += " dubious"
		}
		if got != want {
			t.Errorf("ParseDate(%q) = %q, want %q", written, got, want)
		}
	}
}

func TestHintsNext(t *testing.T) {
	h := Hints{SkipHours: []int{23, 0}, SkipDays: []time.Weekday{time.Sunday}}
	for from, want := range map[string]string{
		"2026-01-03T22:59:59Z":      "2026-01-03T22:59:59Z",
		"2026-01-04T05:00:00+05:30": "2026-01-05T01:00:00Z",
	} {
		if got := h.Next(at(from)); !got.Equal(at(want)) {
			t.Errorf("Next(%s) = %v, want %s", from, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range samples {
		f.Add([]byte(c.body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		parsed, _ := Parse(body, feedURL, nil)
		seen := map[string]bool{"": true}
		for _, e := range parsed.Entries {
			if _, err := e.Published.MarshalJSON(); err != nil || seen[e.ID] || resolve("", e.URL) != e.URL {
				t.Errorf("bad entry %+v", e)
			}
			seen[e.ID] = true
		}
	})
}
