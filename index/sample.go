package index

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/part"
	"freshet/index/internal/rank"
)

// Samples implements Version.
func (s *Searcher) Samples(_ context.Context, n int) ([]Sample, error) {
	v := s.view()
	titles, groups := map[uint64]int{}, map[uint32]int{}
	for _, doc := range v.showing() {
		titles[doc.Print.Title]++
		groups[doc.Group]++
	}
	var samples []Sample
	for _, ref := range v.shuffled() {
		if len(samples) >= n {
			break
		}
		if doc := v.doc(ref); titles[doc.Print.Title] == 1 && groups[doc.Group] == 1 && !doc.Untitled && findsItself(doc.Title) {
			samples = append(samples, Sample{doc.URL, doc.Title})
		}
	}
	return samples, nil
}

// findsItself reports whether a title is whole and can be searched for as it stands.
func findsItself(title string) bool { return !strings.HasSuffix(title, "…") && isPlain(title) }

// shuffled returns the showing pages in an order that is the same each time.
func (v *view) shuffled() []rank.Ref {
	var refs []rank.Ref
	for ref := range v.showing() {
		refs = append(refs, ref)
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(refs), func(i, j int) { refs[i], refs[j] = refs[j], refs[i] })
	return refs
}

// queryShapes take three words that stand in a row in a page.
var queryShapes = []string{"%[1]s", "%[1]s %[3]s", "%s %s %s", "%[1]s OR %[3]s", "%s OR %s OR %s", `"%[1]s %[2]s"`}

// Queries implements Version.
func (s *Searcher) Queries(_ context.Context, n int) (queries []string, _ error) {
	// A damaged or closed index gives fewer queries, and searching it gives the error.
	_ = s.read(func(v *view) (err error) {
		refs := v.shuffled()
		queries, err = drawQueries(n, len(refs), func(i int) (string, []part.Passage) {
			return v.doc(refs[i]).Title, v.shelves[refs[i].Shelf].Passages(int(refs[i].Doc))
		})
		return err
	})
	return queries, nil
}

// drawQueries takes up to n queries from so many pages in turn. read returns a page's title and passages.
func drawQueries(n, pages int, read func(i int) (string, []part.Passage)) (queries []string, err error) {
	random := rand.New(rand.NewPCG(2, 2))
	for i := 0; pages > 0 && len(queries) < n && i < 4*n; i++ {
		text, passages := read(i % pages)
		if len(passages) > 0 {
			if text, err = passages[random.IntN(len(passages))].Text(); err != nil {
				return queries, err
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
