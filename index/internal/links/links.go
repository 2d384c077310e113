// Package links computes what the links between pages say about each page: its PageRank, and the texts that others call it by.
package links

import (
	"hash/maphash"
	"iter"
	"math"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/query"
)

const (
	maxAnchors     = 24  // different texts kept for one page
	maxAnchorBytes = 120 // a longer text is a teaser, not a name
	// A text that leads to more pages of a site than this ("Next", "Read more") describes none of them.
	maxTargets = 12

	damping    = 0.85
	iterations = 20
	// topRank is the multiple of an unlinked page's PageRank that earns the full score.
	topRank = 1000
)

// Anchor is a text that links to a page carry, and the number of pages that use it.
// That leaves out the limited pages of other sources, so it may be zero.
type Anchor struct {
	Text  string
	Pages int
}

// Page is a page of a Graph.
type Page struct {
	URL string
	// Source and Limited are as in page.Page.
	Source   string
	Limited  bool
	Revision uint64
	// OwnWords are some words that the page is found by without any link, such as its title's.
	OwnWords string
}

// Graph holds the links between pages, which are numbered from zero in order of URL.
type Graph struct {
	pages   []Page
	out     [][]uint32 // by page, the pages that it links to
	anchors [][]anchor // by page, the texts of the links to it
	uses    [][]use    // by page, the anchors with new words that its links carry
	seed    maphash.Seed
	targets map[uint64]int32 // how many pages a text leads to, by the hash of a site and the text
}

type anchor struct {
	text        string
	pages, last uint32 // last is the latest page that used it
	// counted is the number of those pages that count towards a score.
	counted uint32
	// addsWords is set unless all its words are among its target's OwnWords.
	addsWords bool
}

// use names an anchor: its target's number, times maxAnchors, plus its place among the target's anchors.
type use uint32

// NewGraph returns a graph without links.
func NewGraph(pages []Page) *Graph {
	n := len(pages)
	return &Graph{
		pages: pages, out: make([][]uint32, n), anchors: make([][]anchor, n), uses: make([][]use, n),
		seed: maphash.MakeSeed(), targets: map[uint64]int32{},
	}
}

// Add records a link. All the links from one page must come in a row.
//
// A link from a limited page into another source adds to no score, since visitors who may see only the target could read it there.
func (g *Graph) Add(from, to uint32, text []byte) {
	if from == to {
		return
	}
	counts := !g.pages[from].Limited || g.pages[from].Source == g.pages[to].Source
	if counts {
		g.out[from] = append(g.out[from], to)
	}
	if len(text) == 0 || len(text) > maxAnchorBytes {
		return
	}
	i := slices.IndexFunc(g.anchors[to], func(a anchor) bool { return a.text == string(text) })
	switch {
	case i >= 0 && g.anchors[to][i].last == from, i < 0 && len(g.anchors[to]) == maxAnchors:
		return
	case i < 0:
		i = len(g.anchors[to])
		g.anchors[to] = append(g.anchors[to], anchor{text: string(text), addsWords: addsWords(string(text), g.pages[to].OwnWords)})
		g.targets[g.key(to, string(text))]++
	}
	a := &g.anchors[to][i]
	if counts {
		a.counted++
	}
	if a.pages, a.last = a.pages+1, from; a.addsWords {
		g.uses[from] = append(g.uses[from], use(to*maxAnchors)+use(i))
	}
}

func addsWords(text, known string) bool {
	if strings.Contains(" "+known+" ", " "+text+" ") { // the commonest case, without the cost of analysis
		return false
	}
	forms := slices.Collect(spellings(known))
	for spelling := range spellings(text) {
		if !slices.Contains(forms, spelling) {
			return true
		}
	}
	return false
}

// spellings yields those of a text's words, characters and bigrams.
func spellings(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for t := range analysis.Tokens(text) {
			if !yield(analysis.Spelling(text[t.Start:t.End])) {
				return
			}
		}
	}
}

// describes reports whether an anchor is indexed with its target.
func (g *Graph) describes(to uint32, a anchor) bool {
	return g.targets[g.key(to, a.text)] <= maxTargets
}

func (g *Graph) key(to uint32, text string) uint64 {
	site, _ := query.SplitURL(g.pages[to].URL)
	if g.pages[to].Limited { // its links must not change what others find
		site = g.pages[to].Source
	}
	return maphash.Comparable(g.seed, [2]string{site, strings.ToLower(text)})
}

// Anchors returns what other pages call a page.
func (g *Graph) Anchors(to int) []Anchor {
	var anchors []Anchor
	for _, a := range g.anchors[to] {
		if g.describes(uint32(to), a) {
			anchors = append(anchors, Anchor{a.text, int(a.counted)})
		}
	}
	return anchors
}

// PageRanks returns each page's PageRank on a logarithmic scale from 0, for a page without links to it, to 1.
// It frees the links, so it can be called only once.
func (g *Graph) PageRanks() []float32 {
	rank, next := make([]float32, len(g.out)), make([]float32, len(g.out))
	for from, targets := range g.out {
		slices.Sort(targets)
		g.out[from] = slices.Compact(targets)
	}
	for range iterations {
		for from, targets := range g.out {
			share := damping * (1 + rank[from]) / float32(max(1, len(targets)))
			for _, to := range targets {
				next[to] += share
			}
		}
		rank, next = next, rank
		clear(next)
	}
	for i, r := range rank {
		rank[i] = float32(min(1, math.Log1p(float64(r))/math.Log(topRank)))
	}
	g.out = nil
	return rank
}
