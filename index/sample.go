package index

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/engine"
)

// What the gates try a version with.

// Sample is a page that a search for its own title must find.
type Sample struct {
	URL   string `json:"url"`
	Title string `json:"title"`
}

// Samples returns up to n pages, spread over the index, whose titles are theirs alone and read as
// plain words. Pages with a duplicate are left out, since the other copy may be the one shown.
func (v *Version) Samples(ctx context.Context, n int) ([]Sample, error) {
	return read(v, nil, func(index reader) (samples []Sample, err error) {
		records, err := index.UniquePages(ctx, n, func(r *document.Record) bool {
			return !r.Untitled && !strings.HasSuffix(r.Title, "…") && isPlain(r.Title)
		})
		for _, r := range records {
			samples = append(samples, Sample{r.URL, r.Title})
		}
		return samples, err
	})
}

// queryShapes take three words that stand in a row in a page.
var queryShapes = []string{"%[1]s", "%[1]s %[3]s", "%s %s %s", "%[1]s OR %[3]s", "%s OR %s OR %s", `"%[1]s %[2]s"`}

// Queries returns up to n queries of varied kinds, drawn from the pages' own words.
func (v *Version) Queries(ctx context.Context, n int) ([]string, error) {
	return read(v, nil, func(index reader) ([]string, error) {
		pages, err := index.RandomPages(ctx, n)
		if err != nil {
			return nil, err
		}
		return drawQueries(n, pages)
	})
}

// drawQueries takes one query from each page in turn.
func drawQueries(n int, pages []engine.Page) (queries []string, err error) {
	random := rand.New(rand.NewPCG(2, 2))
	for i := 0; len(pages) > 0 && len(queries) < n && i < 4*n; i++ {
		p := pages[i%len(pages)]
		text := p.Title
		if passages := p.Body.AppendPassages(nil); len(passages) > 0 {
			if text, err = passages[random.IntN(len(passages))].Text(); err != nil {
				return nil, err
			}
		}
		if forms := analysis.Forms(text); len(forms) > 0 {
			at := random.IntN(max(1, len(forms)-2))
			word := func(i int) string { return forms[(at+i)%len(forms)] }
			queries = append(queries, fmt.Sprintf(queryShapes[len(queries)%len(queryShapes)], word(0), word(1), word(2)))
		}
	}
	return queries, nil
}
