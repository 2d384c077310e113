package feed

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"freshet/crawl/internal/decode"
	"freshet/internal/testset"
)

func readPublic(t *testing.T, set, file string) []byte {
	t.Helper()
	body, err := os.ReadFile(testset.Path(t, set, file))
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}

// knownFeeds holds the stated values that we read otherwise, by file and field.
var knownFeeds = map[string]string{
	"base/http_channel_link_base_content_location.xml feed_link": "Content-Location has set no base since RFC 7231",
	"base/http_item_link_base_content_location.xml link":         "Content-Location has set no base since RFC 7231",
	"base/http_entry_id_base_content_location.xml id":            "an id is opaque and is not resolved",
	"base/http_entry_id_base_docuri.xml id":                      "an id is opaque and is not resolved",
	"rss/item_dc_date_parsed.xml updated":                        "dc:date is taken as the date of publication",
	"atom/atom_example_3.xml link":                               "FeedBurner's original link is preferred to its redirect",
	"rss2/rss_2.0_rps.xml link":                                  "FeedBurner's original link is preferred to its redirect",
}

func TestPublicFeeds(t *testing.T) {
	type file struct {
		File, URL string
		Headers   map[string]string
		Markup    bool `json:"value_has_markup"`
		Expect    map[string]any
	}
	agree, all, wide := 0, 0, 0
	for _, c := range testset.Lines[file](t, "feeds", "expected.jsonl") {
		header := http.Header{}
		for name, value := range c.Headers {
			header.Set(name, value)
		}
		body := readPublic(t, "feeds", c.File)
		f, err := ParseAll(body, c.URL, header)
		if err != nil && bytes.Contains(body[:4], []byte{0}) && (body[0] < 0xfe || body[2]|body[3] == 0) {
			wide++ // UTF-32, or UTF-16 without a byte order mark, which browsers do not read either
			continue
		}
		if err != nil || !Sniff(body) {
			t.Errorf("%s: not read as a feed: %v", c.File, err)
			continue
		}
		e := append(f.Entries, Entry{})[0]
		for field, got := range map[string]string{
			"feed_title": f.Title, "feed_link": f.Link, "entry_count": fmt.Sprint(len(f.Entries)), "ttl": fmt.Sprint(f.Hints.MinInterval.Minutes()),
			"link": e.URL, "title": e.Title, "id": e.ID, "summary": e.Summary, "published": stamp(e.Published), "updated": stamp(e.Updated),
		} {
			stated, ok := c.Expect[field]
			if !ok {
				continue
			}
			want := fmt.Sprint(stated)
			switch field {
			case "published", "updated":
				when, _ := time.Parse(time.RFC3339, want)
				want = stamp(when)
			case "link", "feed_link":
				want = resolve(c.URL, want)
			case "title", "feed_title", "summary":
				if want = oneLine(want, maxSummary); c.Markup && !strings.Contains(c.File, "text_plain") {
					want = plainText(want, maxSummary)
				}
			}
			if all++; got == want {
				agree++
			}
			if _, known := knownFeeds[path.Join(path.Base(path.Dir(c.File)), path.Base(c.File))+" "+field]; known == (got == want) {
				t.Errorf("%s %s: got %q, want %q", c.File, field, got, want)
			}
		}
	}
	t.Logf("%d of %d values agree; %d feeds are in an encoding that is not read", agree, all, wide)
}

// knownDates are ISO 8601's forms without a century. Feeds do not use them, and they could mean other days.
var knownDates = map[string]string{"-0312": "", "-03-12": "", "031231": "", "03-12-31": "", "03335": ""}

func TestPublicDates(t *testing.T) {
	cases := testset.Lines[struct{ Input, UTC string }](t, "feeds", "dates.jsonl")
	for _, c := range cases {
		want, known := knownDates[c.Input]
		if !known {
			want = c.UTC
		}
		if got, _ := ParseDate(c.Input); stamp(got) != want {
			t.Errorf("ParseDate(%q) = %q, want %q", c.Input, stamp(got), want)
		}
	}
	t.Logf("%d of %d agree", len(cases)-len(knownDates), len(cases))
}

func TestPublicFeedsInLegacyCharsets(t *testing.T) {
	feeds := 0
	for _, c := range testset.Lines[struct{ File, Kind, Contains string }](t, "charset", "files.jsonl") {
		if c.Kind != "feed" {
			continue
		}
		feeds++
		body := readPublic(t, "charset", c.File)
		if !strings.Contains(decode.Text(body, "text/xml"), c.Contains) {
			t.Errorf("%s: decoded without %q", c.File, c.Contains)
		}
		f, err := ParseAll(body, "https://example.org/feed", nil)
		if err != nil || len(f.Entries) < strings.Count(string(body), "</item>") || f.Title == "" || strings.ContainsRune(fmt.Sprint(f), '\ufffd') {
			t.Errorf("%s: %d entries, %v, or garbled", c.File, len(f.Entries), err)
		}
	}
	t.Logf("%d feeds", feeds)
}
