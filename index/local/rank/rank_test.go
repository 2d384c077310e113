package rank

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/local/segment"
	"freshet/index/query"
	"freshet/index/score"
	"freshet/internal/page"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// viewsOf makes a segment in memory of each list of pages, with every page visible.
func viewsOf(lists ...[]*document.Source) (views []SegmentView) {
	groups := segment.RestoreGroups(nil)
	var segments []*segment.Segment
	var totals score.Totals
	for _, sources := range lists {
		slices.SortFunc(sources, func(a, b *document.Source) int { return strings.Compare(a.URL, b.URL) })
		s := must(segment.NewInMemory(sources, groups, segments))
		segments = append(segments, s)
		totals.Add(s.Totals)
	}
	cache := segment.NewCache(1 << 20)
	for _, s := range segments {
		views = append(views, NewSegmentView(segment.NewReader(s, totals.Averages(), cache), s.Live, s.Live))
	}
	return views
}

func source(name, title, text string) *document.Source {
	return &document.Source{Page: page.Page{URL: "https://example.org/" + name, Content: page.Content{Title: title, Text: text, Lang: "en"}}}
}

func planOf(t *testing.T, views []SegmentView, text string) *Plan {
	plan := must(NewPlan(t.Context(), views, engine.Query{Clauses: must(query.Parse(text))}))
	t.Cleanup(plan.Close)
	return plan
}

func randomWords(random *rand.Rand, n int) string {
	vocabulary := strings.Fields("the otter of river otters die fish dam und rivers heron eel")
	words := make([]string, n)
	for i := range words {
		words[i] = vocabulary[random.IntN(1+random.IntN(len(vocabulary)))]
	}
	return strings.Join(words, " ")
}

// randomViews has two segments. The second has longer pages, so the first's impacts were computed with other averages.
func randomViews(random *rand.Rand) []SegmentView {
	var lists [2][]*document.Source
	for i := range 400 {
		s := source(fmt.Sprint(i), randomWords(random, random.IntN(5)), randomWords(random, 1+random.IntN(30+200*(i/300))))
		s.Lang, s.PageRank = []string{"en", "de"}[random.IntN(2)], random.Float32()
		lists[i/300] = append(lists[i/300], s)
	}
	return viewsOf(lists[:]...)
}

// A feature whose bound is too low would hide hits. This fails for any new signal that the bounds do not cover.
func TestNoScoreIsAboveItsBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	views := randomViews(random)
	for i := range 150 {
		text := []string{randomWords(random, 1+random.IntN(5)), "lang:en", randomWords(random, 1) + " OR riv*"}[max(0, i%8-5)]
		plan := planOf(t, views, text)
		var b bounder
		var subsets []subset
		for s, view := range views {
			for block, pages := range view.Visible.Words() {
				subsets = append(subsets, subset{Ref{int32(s), uint32(block) * segment.BlockPages}, pages})
			}
		}
		bounded, _ := b.ofBlocks(plan, subsets)
		b.locate(bounded)
		for i, s := range bounded {
			for bounds, rest := b.ofPages(s, i), s.pages; rest != 0; rest &= rest - 1 {
				ref, bound := s.first.plus(rest), bounds[firstOf(rest)]
				if got := plan.Score(ref); got > bound || got > s.bound {
					t.Fatalf("%q: page %v scores %v; its bound is %v and its block's %v", text, ref, got, bound, s.bound)
				}
			}
		}
	}
}

func TestRankedYieldsEachGroupOnceAndBestFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	views := randomViews(random)
	for range 60 {
		text := strings.Join(strings.Fields(randomWords(random, 1+random.IntN(4))), []string{" ", " OR "}[random.IntN(2)])
		wantRanked(t, views, text)
	}
}

// Each of these has so many pages fail, or scored, that the search first reads them all in order.
func TestRankedCopesWithRarePhrasesOfCommonWords(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	var lists [2][]*document.Source
	for i := range 1500 {
		words := strings.Fields("otter river fish dam heron eel reed")
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		lists[i%2] = append(lists[i%2], source(fmt.Sprint(i), "", fmt.Sprint(strings.Join(words, " "), " ", i, " ", randomWords(random, random.IntN(9)))))
	}
	views := viewsOf(lists[:]...)
	for _, text := range []string{"otter river fish dam", `"otter river fish dam"`, `heron eel reed dam -"eel reed dam"`} {
		wantRanked(t, views, text)
	}
}

func wantRanked(t *testing.T, views []SegmentView, text string) {
	t.Helper()
	plan := must(NewPlan(t.Context(), views, engine.Query{Clauses: must(query.Parse(text)), Depth: 20}))
	defer plan.Close()
	var got []float32
	matches, best := plan.FullMatches(t.Context()), map[uint32]float32{}
	for m, err := range matches.Ranked(t.Context()) {
		got = append(got, must(m, err).Score)
	}
	other := planOf(t, views, text)
	all := other.FullMatches(t.Context())
	for s, view := range views {
		for doc, group := range view.Groups {
			if ref := (Ref{int32(s), uint32(doc)}); all.Holds(ref) {
				best[group] = max(best[group], other.Score(ref))
			}
		}
	}
	want := slices.Sorted(maps.Values(best))
	slices.Reverse(want)
	if total, exact, err := matches.Count(t.Context(), math.MaxInt); !slices.Equal(got, want) || total != len(want) || !exact || err != nil {
		t.Fatalf("%q: total %d, exact %v, error %v, scores\n%v, want\n%v", text, total, exact, err, got, want)
	}
}

func TestCountStopsEarlyOnlyAtPhrases(t *testing.T) {
	var sources []*document.Source
	for i := range 20 {
		sources = append(sources, source(fmt.Sprint(i), fmt.Sprint(i), []string{"cold river", "river cold"}[i%2]))
	}
	views := viewsOf(sources)
	for _, c := range []struct {
		text      string
		enough, n int
		exact     bool
	}{{"cold river", 5, 20, true}, {`"cold river"`, 5, 5, false}, {`"cold river"`, 11, 10, true}, {`cold -"cold river"`, 11, 10, true}} {
		if n, exact, err := planOf(t, views, c.text).FullMatches(t.Context()).Count(t.Context(), c.enough); n != c.n || exact != c.exact || err != nil {
			t.Errorf("%+v: %d, %v, %v", c, n, exact, err)
		}
	}
}

func TestMarksCountPairsAsMergingDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	const last = 200
	positions := func() (drawn []int32) {
		for range random.IntN(30) {
			drawn = append(drawn, random.Int32N(last+1))
		}
		return drawn
	}
	var m marks
	for range 500 {
		a, b, distance, boundary := positions(), positions(), random.Int32N(score.Window), random.Int32N(20)
		m.set(b, 0, last)
		ordered, near := m.countPairs(a, distance, boundary)
		slices.Sort(a)
		slices.Sort(b)
		before, _ := slices.BinarySearch(a, boundary)
		for i, half := range [][]int32{a[:before], a[before:]} {
			if wantOrdered, wantNear := score.CountPairs(half, b, distance); ordered[i] != wantOrdered || near[i] != wantNear {
				t.Fatalf("%v and %v at distance %d: %d in order and %d near, want %d and %d", half, b, distance, ordered[i], near[i], wantOrdered, wantNear)
			}
		}
	}
}

func TestPlanStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := NewPlan(ctx, viewsOf([]*document.Source{source("a", "", "otter")}), engine.Query{Clauses: must(query.Parse(`otter -"sea otter" link:a.org`))})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}
