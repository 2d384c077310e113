package sitemap

import (
	"os"
	"testing"

	"freshet/internal/testset"
)

func TestPublicSitemaps(t *testing.T) {
	type file struct {
		File, Kind, URL string
		Count           int
	}
	for _, c := range testset.Lines[file](t, "sitemaps", "expected.jsonl") {
		body, err := os.ReadFile(testset.Path(t, "sitemaps", c.File))
		if err != nil {
			t.Fatal(err)
		}
		s, err := Parse(body, c.URL)
		if c.File == "files/crawler-commons/feed.rss" {
			c.Count-- // a guid with isPermaLink="false" is no link
		}
		if got := len(s.Pages) + len(s.Children); got != c.Count || (c.Kind == "index") != (s.Pages == nil) {
			t.Errorf("%s: %d pages and %d sitemaps, %v; want %d", c.File, len(s.Pages), len(s.Children), err, c.Count)
		}
		if isFeed := c.Kind == "rss" || c.Kind == "atom"; Sniff(body) == isFeed {
			t.Errorf("%s: Sniff = %t", c.File, isFeed)
		}
	}
}
