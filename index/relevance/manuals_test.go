package relevance

import (
	"context"
	"iter"
	"regexp"
	"testing"

	"freshet/crawl/archive" //nolint:depguard // the manuals must be read as an import reads them
	"freshet/index"
	"freshet/internal/page"
	"freshet/internal/testset"
)

// A reference page is known by its title: "json — JSON encoder and decoder", or "CREATE INDEX".
var references = map[string]struct{ folder, title *regexp.Regexp }{
	"python":   {regexp.MustCompile(`/library/`), regexp.MustCompile(`^([a-z_][a-zA-Z0-9_.]*) — `)},
	"postgres": {regexp.MustCompile(`/sql-`), regexp.MustCompile(`^([A-Z ]+)$`)},
}

var engines = map[string]func(*testing.T, iter.Seq2[page.Page, error]) (*index.Version, error){
	"bleve": func(t *testing.T, pages iter.Seq2[page.Page, error]) (*index.Version, error) {
		dir := t.TempDir()
		if _, err := index.Build(t.Context(), dir, pages); err != nil {
			return nil, err
		}
		return index.Open(dir)
	},
	"opensearch": func(t *testing.T, pages iter.Seq2[page.Page, error]) (*index.Version, error) {
		cluster := testCluster(t)
		name, dir := cluster.IndexName("manual"), t.TempDir()
		t.Cleanup(func() { _ = cluster.Drop(context.Background(), name) })
		if _, err := cluster.Build(t.Context(), name, dir, pages); err != nil {
			return nil, err
		}
		return cluster.Open(t.Context(), name, dir)
	},
}

func TestNameBringsItsReferencePageFirst(t *testing.T) {
	for manual, reference := range references {
		for engine, build := range engines {
			t.Run(manual+"/"+engine, func(t *testing.T) {
				folder, wanted := testset.Corpus(t, manual), map[string]string{}
				version, err := build(t, func(yield func(page.Page, error) bool) {
					for in := range new(archive.Reader).Folder(t.Context(), folder, "https://manual.test/") {
						if in.Err != nil || in.Out != "" || in.Skipped != "" {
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
				defer version.Close()
				first := 0
				for name, url := range wanted {
					if result, _ := version.Search(t.Context(), index.Request{Query: name, Limit: 1, NoSnippets: true}); len(result.Hits) == 1 && result.Hits[0].URL == url {
						first++
					}
				}
				if t.Logf("%d of %d names bring their page first", first, len(wanted)); len(wanted) < 100 || 10*first < 9*len(wanted) {
					t.Error("want at least 9 in 10, of 100 names or more")
				}
			})
		}
	}
}
