package index

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/internal/page"
	"freshet/internal/rights"
)

// zipfPages returns pages of made-up words, a few of them common and most rare, as in real text.
func zipfPages(n int) []page.Page {
	random := rand.New(rand.NewPCG(7, 7))
	zipf := rand.NewZipf(random, 1.15, 3, 200_000)
	words := func(n int) string {
		var text strings.Builder
		for range n {
			for number := zipf.Uint64() + 20; number > 0; number /= 20 {
				text.WriteString([]string{"b", "d", "k", "l", "m"}[number%5] + []string{"a", "i", "o", "u"}[number/5%4])
			}
			text.WriteByte(' ')
		}
		return text.String()
	}
	var pages []page.Page
	for i := range n {
		pages = append(pages, doc(fmt.Sprint(i), words(6), words(50+random.IntN(2000))))
	}
	return pages
}

func BenchmarkBuild(b *testing.B) {
	pages, bytes := zipfPages(5000), 0
	for _, p := range pages {
		bytes += len(p.Text)
	}
	b.SetBytes(int64(bytes))
	for b.Loop() {
		if _, err := Build(b.Context(), b.TempDir(), streamOf(pages)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	s := localVersion(b, zipfPages(20_000)...)
	if err := s.Warm(b.Context()); err != nil {
		b.Fatal(err)
	}
	byShape := slices.Collect(slices.Chunk(must(s.Queries(b.Context(), 200*len(queryShapes))), len(queryShapes)))
	for shape, name := range []string{"word", "and2", "and3", "or2", "or3", "phrase"} {
		for _, snippets := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/snippets=%v", name, snippets), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					answer(b, s, Request{Query: byShape[i%len(byShape)][shape], NoSnippets: !snippets})
				}
			})
		}
	}
}

func BenchmarkApply(b *testing.B) {
	pages := zipfPages(2000)
	s := localVersion(b, pages...)
	for i := 0; b.Loop(); i++ {
		apply(b, s, publish(uint64(i+2), pages[i%len(pages)]))
	}
}

// BenchmarkRights compares the operator's searches with those of a visitor from whom one source of fifty is hidden, or half of them are.
// The three take turns at each query, so that other work on the machine slows them alike.
func BenchmarkRights(b *testing.B) {
	pages, sources := zipfPages(10_000), make([]string, 50)
	for i := range pages {
		source := &sources[i%len(sources)]
		*source = fmt.Sprintf("%s%d/", testSite, i%len(sources))
		pages[i].URL, pages[i].Source = fmt.Sprint(*source, i), *source
	}
	visitors := []*rights.Hidden{nil, hiding(sources[0]), hiding(sources[:len(sources)/2]...)}
	compare := func(b *testing.B, v *Version) {
		queries := must(v.Queries(b.Context(), 100))
		var took [3]time.Duration
		ask := func(i int) {
			for turn := range visitors {
				visitor, began := (i+turn)%len(visitors), time.Now()
				answer(b, v, Request{Query: queries[i%len(queries)], Hidden: visitors[visitor]})
				took[visitor] += time.Since(began)
			}
		}
		for i := range queries {
			ask(i)
		}
		clear(took[:])
		for i := 0; b.Loop(); i++ {
			ask(i)
		}
		b.ReportMetric(took[1].Seconds()/took[0].Seconds(), "one-hidden/none")
		b.ReportMetric(took[2].Seconds()/took[0].Seconds(), "half-hidden/none")
	}
	b.Run("bleve", func(b *testing.B) { compare(b, localVersion(b, pages...)) })
	b.Run("opensearch", func(b *testing.B) { compare(b, testEngine{clusterOf(b, settingsFor(b))}.version(b, pages...)) })
}
