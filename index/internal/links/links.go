// Package links draws from the links between pages what the pages do not say of themselves:
// how much each is pointed at, and what others call it.
package links

import (
	"hash/maphash"
	"math"
	"slices"
	"strings"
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
type Anchor struct {
	Text  string
	Pages int
}

// Graph holds the links between pages that are numbered from zero.
type Graph struct {
	sites   []string
	out     [][]uint32
	anchors [][]anchor
	seed    maphash.Seed
	targets map[uint64]int32 // by the hash of a site and a text
}

type anchor struct {
	text        string
	pages, last uint32 // last is the latest page that used it
}

// NewGraph returns a graph without links, for pages on the given sites.
func NewGraph(sites []string) *Graph {
	return &Graph{
		sites: sites, out: make([][]uint32, len(sites)), anchors: make([][]anchor, len(sites)),
		seed: maphash.MakeSeed(), targets: map[uint64]int32{},
	}
}

// Add records a link. All the links from one page must come in a row.
func (g *Graph) Add(from, to uint32, text []byte) {
	if from == to {
		return
	}
	g.out[from] = append(g.out[from], to)
	if len(text) == 0 || len(text) > maxAnchorBytes {
		return
	}
	for i := range g.anchors[to] {
		if a := &g.anchors[to][i]; a.text == string(text) {
			if a.last != from {
				a.pages, a.last = a.pages+1, from
			}
			return
		}
	}
	if len(g.anchors[to]) < maxAnchors {
		g.anchors[to] = append(g.anchors[to], anchor{string(text), 1, from})
		g.targets[g.key(to, string(text))]++
	}
}

func (g *Graph) key(to uint32, text string) uint64 {
	return maphash.Comparable(g.seed, [2]string{g.sites[to], strings.ToLower(text)})
}

// Anchors returns what other pages call a page.
func (g *Graph) Anchors(to int) []Anchor {
	var anchors []Anchor
	for _, a := range g.anchors[to] {
		if g.targets[g.key(uint32(to), a.text)] <= maxTargets {
			anchors = append(anchors, Anchor{a.text, int(a.pages)})
		}
	}
	return anchors
}

// Ranks returns each page's PageRank on a logarithmic scale from 0, for a page without links to it, to 1.
// It lets go of the links.
func (g *Graph) Ranks() []float32 {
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
