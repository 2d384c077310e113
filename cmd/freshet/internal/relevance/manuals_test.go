package relevance

import (
	"regexp"
	"testing"

	"freshet/crawl"
	"freshet/index"
	"freshet/internal/page"
	"freshet/internal/testset"
)

// A reference page is known by its title: "json — JSON encoder and decoder", or "CREATE INDEX".
var references = map[string]struct{ folder, title *regexp.Regexp }{
	"python":   {regexp.MustCompile(`/library/`), regexp.MustCompile(`^([a-z_][a-zA-Z0-9_.]*) — `)},
	"postgres": {regexp.MustCompile(`/sql-`), regexp.MustCompile(`^([A-Z ]+)$`)},
}

func TestNameBringsItsReferencePageFirst(t *testing.T) {
	for manual, reference := range references {
		t.Run(manual, func(t *testing.T) {
			folder, dir, wanted := testset.Corpus(t, manual), t.TempDir(), map[string]string{}
			_, err := index.Build(t.Context(), dir, func(yield func(page.Page, error) bool) {
				for in := range crawl.ReadFolder(t.Context(), folder, "https://manual.test/", "FreshetBot") {
					if in.Err != nil || in.Out != "" {
						continue
					}
					p, err := in.Page.Unpack()
					if name := reference.title.FindStringSubmatch(p.Title); name != nil && reference.folder.MatchString(in.URL) {
						wanted[name[1]] = in.URL
					}
					if !yield(p, err) {
						return
					}
				}
			})
			if err != nil {
				t.Fatal(err)
			}
			searcher, err := index.Open(dir)
			if err != nil {
				t.Fatal(err)
			}
			defer searcher.Close()
			first := 0
			for name, url := range wanted {
				if result, _ := searcher.Search(t.Context(), index.Request{Query: name, Limit: 1}); len(result.Hits) == 1 && result.Hits[0].URL == url {
					first++
				}
			}
			if t.Logf("%d of %d names bring their page first", first, len(wanted)); len(wanted) < 100 || 10*first < 9*len(wanted) {
				t.Error("want at least 9 in 10, of 100 names or more")
			}
		})
	}
}
