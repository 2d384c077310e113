package training

import (
	"encoding/json"
	"os"
	"testing"

	"freshet/crawl"
	"freshet/index"
	"freshet/internal/page"
	"freshet/internal/testset"
	"freshet/web"
)

// BenchmarkPipeline takes folders of HTML to a version, and searches it as the batch command and the API do.
func BenchmarkPipeline(b *testing.B) {
	sites, err := os.ReadDir(testset.Corpus(b))
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		dir := b.TempDir()
		pages, err := index.Build(b.Context(), dir, func(yield func(page.Page, error) bool) {
			for _, site := range sites {
				for file := range crawl.ReadFolder(b.Context(), testset.Corpus(b, site.Name()), "https://"+site.Name()+".example/", "FreshetBot") {
					if file.Err == nil && file.Out == "" && !yield(file.Page.Unpack()) {
						return
					}
				}
			}
		})
		if err != nil || pages == 0 {
			b.Fatalf("%d pages, %v", pages, err)
		}
		search(b, dir, pages)
	}
}

func search(b *testing.B, dir string, queries int) {
	s, err := index.Open(dir)
	if err != nil {
		b.Fatal(err)
	}
	defer s.Close()
	if err := s.Warm(b.Context()); err != nil {
		b.Fatal(err)
	}
	drawn, err := s.Queries(b.Context(), queries)
	if err != nil {
		b.Fatal(err)
	}
	for _, query := range drawn {
		for _, request := range []index.Request{{Query: query, NoSnippets: true, NoTotal: true}, {Query: query}} {
			result, err := s.Search(b.Context(), request)
			if err == nil {
				_, err = json.Marshal(web.NewSearchAnswer(result))
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
