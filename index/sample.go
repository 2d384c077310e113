package index

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"freshet/index/internal/analysis"
	"freshet/index/internal/rank"
)

// Samples returns up to n pages, spread over the index, whose titles are theirs alone and read as
// plain words. Pages with a duplicate are left out, since the other copy may be the one shown.
func (s *Searcher) Samples(n int) []Sample {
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
		if doc := v.doc(ref); !doc.Untitled && titles[doc.Print.Title] == 1 && groups[doc.Group] == 1 &&
			!strings.HasSuffix(doc.Title, "…") && isPlain(doc.Title) {
			samples = append(samples, Sample{doc.URL, doc.Title})
		}
	}
	return samples
}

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

// Queries returns up to n queries of varied kinds, drawn from the pages' own words.
func (s *Searcher) Queries(n int) (queries []string) {
	random := rand.New(rand.NewPCG(2, 2))
	// A damaged or closed index gives fewer queries, and searching it gives the error.
	_ = s.read(func(v *view) error {
		refs := v.shuffled()
		for i := 0; len(refs) > 0 && len(queries) < n && i < 4*n; i++ {
			ref := refs[i%len(refs)]
			text := v.doc(ref).Title
			if passages := v.shelves[ref.Shelf].Passages(int(ref.Doc)); len(passages) > 0 {
				var err error
				if text, err = passages[random.IntN(len(passages))].Text(); err != nil {
					return err
				}
			}
			if forms := analysis.Forms(text); len(forms) > 0 {
				at := random.IntN(max(1, len(forms)-2))
				word := func(i int) string { return forms[(at+i)%len(forms)] }
				queries = append(queries, fmt.Sprintf(queryShapes[len(queries)%len(queryShapes)], word(0), word(1), word(2)))
			}
		}
		return nil
	})
	return queries
}
