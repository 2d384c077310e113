package syndicate

import (
	"encoding/json"
	"encoding/xml"
	"html"
	"strings"
	"testing"
	"time"

	"github.com/mmcdole/gofeed"
)

func TestEveryFormatReadsBackAndKeepsTextAsText(t *testing.T) {
	const hostile = `a </title><script>alert(1)</script> ]]> & "b" &amp; ž`
	newest := time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	feed := Feed{
		Title: hostile, Self: "https://s.example/track?q=a&format=x", Home: "https://s.example/", Hubs: []string{"https://s.example/hub"},
		Items: []Item{
			{ID: "https://a.example/?x=1&y=2", URL: "https://a.example/?x=1&y=2", Title: hostile, Summary: hostile, Source: "https://a.example/feed", Updated: newest.Add(-time.Hour)},
			{ID: "opaque 7", URL: "https://b.example/", Summary: "nul \x00 and \xff", Updated: newest},
		},
	}
	for _, format := range []Format{Atom, RSS, JSON} {
		body, err := feed.Write(format)
		if err != nil {
			t.Fatal(err)
		}
		read, err := gofeed.NewParser().ParseString(string(body))
		if err != nil || len(read.Items) != 2 {
			t.Fatalf("%s: %v in\n%s", format, err, body)
		}
		first, second := read.Items[0], read.Items[1]
		summary := map[Format]string{Atom: first.Description, RSS: html.UnescapeString(first.Description), JSON: first.Content}[format]
		if read.Title != hostile || first.Title != hostile || summary != hostile || first.Link != feed.Items[0].URL || first.GUID != first.Link {
			t.Errorf("%s reads back as %q with %+v", format, read.Title, first)
		}
		if read.FeedLink != feed.Self || second.Title != second.Link || (format != JSON && !read.UpdatedParsed.Equal(newest)) {
			t.Errorf("%s reads back as %+v", format, read)
		}
		if text := string(body); strings.Contains(text, "<script") || !strings.Contains(text, `"https://a.example/feed"`) || !strings.Contains(text, `"https://s.example/hub"`) {
			t.Errorf("%s has a script, or lacks its source or hub:\n%s", format, text)
		}
	}
}

func FuzzAnyTextMakesAReadableFeed(f *testing.F) {
	f.Add("a </title> ]]> & \x00 \xff \uFFFE", "https://a.example/?x=1&y=2")
	f.Fuzz(func(t *testing.T, text, url string) {
		feed := Feed{Title: text, Self: url, Items: []Item{{ID: text, URL: url, Title: text, Summary: text, HTML: text, Enclosures: []Enclosure{{URL: url, Type: text}}}}}
		for format, check := range map[Format]func([]byte, any) error{Atom: xml.Unmarshal, RSS: xml.Unmarshal, JSON: json.Unmarshal} {
			body, err := feed.Write(format)
			if err != nil {
				t.Fatal(err)
			}
			if err := check(body, &struct{}{}); err != nil {
				t.Errorf("%s: %v in\n%s", format, err, body)
			}
		}
	})
}
