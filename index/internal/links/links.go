// Package links computes what the links between pages say about each page: its PageRank, and the texts that others call it by.
package links

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"freshet/index/internal/hashtable"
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

// Anchor is a text that links to a page carry.
type Anchor struct {
	Text string
	// Weight grows slowly with the pages that use it, which a site's menu makes many.
	// The limited pages of other sources are left out, so it may be zero.
	Weight int
}

// Graph holds the links between the live pages of some segments, which it numbers from zero in order of URL.
//
// A link from a limited page into another source adds to no score, since visitors who may see only the target could read it there.
type Graph struct {
	segments []graphSegment
	pages    []ref
	// sites holds a hash of each page's site or, if it is limited, of its source: its links must not change what others find.
	sites   []uint64
	seed    maphash.Seed
	targets hashtable.Table[int32] // how many pages a text leads to, by the hash of a site and the text
}

// ref names a page by its segment and its number there.
type ref struct{ segment, doc uint32 }

type graphSegment struct {
	Segment
	// These hold places plus one: each page's among the URLs, and that of each label's target among the pages.
	urls, targets []uint32
	// uses is, by label, zero if no page uses it, and otherwise one more than the pages that count.
	uses []uint32
	// textHashes is by text, in lower case.
	textHashes []uint64
}

// NewGraph follows the links. No two live pages may have the same URL.
func NewGraph(segments []Segment) *Graph {
	g, pages := &Graph{seed: maphash.MakeSeed()}, uint(0)
	for _, s := range segments {
		pages += s.Live.Count()
	}
	for _, s := range segments {
		labels := len(s.labels) / 4
		g.segments = append(g.segments, graphSegment{s, make([]uint32, pages), make([]uint32, labels), make([]uint32, labels), make([]uint64, s.texts.len())})
	}
	g.numberPages()
	for from, p := range g.pages {
		uses := g.segments[p.segment].uses
		g.visitLinks(from, func(label int, _ uint32, counts bool) {
			if uses[label] = max(uses[label], 1); counts {
				uses[label]++
			}
		})
	}
	g.countTargets()
	return g
}

// numberPages merges the segments' URLs.
func (g *Graph) numberPages() {
	next := make([]int, len(g.segments))
	var holders []int
	var lastSite []byte
	var siteHash uint64
	for {
		var url []byte
		holders = holders[:0]
		for i, s := range g.segments {
			if next[i] == s.Table.urls.len() {
				continue
			}
			own := s.Table.urls.at(next[i])
			if order := bytes.Compare(own, url); len(holders) == 0 || order < 0 {
				url, holders = own, append(holders[:0], i)
			} else if order == 0 {
				holders = append(holders, i)
			}
		}
		if len(holders) == 0 {
			return
		}
		before := len(g.pages)
		for _, i := range holders {
			if doc, ok := g.segments[i].liveDoc(next[i]); ok {
				if lastSite == nil || !bytes.HasPrefix(url, lastSite) {
					lastSite, siteHash = g.siteOf(url)
				}
				g.pages, g.sites = append(g.pages, ref{uint32(i), uint32(doc)}), append(g.sites, siteHash)
				if p := g.segments[i].page(doc); p.limited {
					g.sites[before] = maphash.Bytes(g.seed, p.source)
				}
			}
		}
		for _, i := range holders {
			if s := &g.segments[i]; len(g.pages) > before {
				s.urls[before] = uint32(next[i] + 1)
				for label, end := span(s.labelEnds, next[i]); label < end; label++ {
					s.targets[label] = uint32(before + 1)
				}
			}
			next[i]++
		}
	}
}

// siteOf returns a start that only URLs of the same host can have, and a hash of that host.
func (g *Graph) siteOf(url []byte) (start []byte, hash uint64) {
	host, rest := query.SplitURL(string(url))
	if rest != "" {
		start = url[:len(url)-len(rest)+1]
	}
	return start, maphash.String(g.seed, host)
}

// visitLinks visits the links from a page to others of the graph.
func (g *Graph) visitLinks(from int, visit func(label int, to uint32, counts bool)) {
	s := &g.segments[g.pages[from].segment]
	p := s.page(int(g.pages[from].doc))
	for label := range p.labels {
		if to := s.targets[label]; to > 0 {
			visit(label, to-1, !p.limited || bytes.Equal(p.source, g.sourceOf(to-1)))
		}
	}
}

func (g *Graph) sourceOf(page uint32) []byte {
	return g.segments[g.pages[page].segment].page(int(g.pages[page].doc)).source
}

// candidate is an anchor that may yet prove to lead to too many pages.
type candidate struct {
	text  []byte
	key   uint64 // in targets
	pages uint32
}

func (c candidate) weight() int { return (bits.Len32(c.pages) + 1) / 2 }

func compareTexts(a, b candidate) int { return bytes.Compare(a.text, b.text) }

// candidates returns the weightiest texts that lead to a page, in order of text, in the room of found.
func (g *Graph) candidates(to int, found []candidate) []candidate {
	found = found[:0]
	for i := range g.segments {
		s, earlier := &g.segments[i], len(found)
		if s.urls[to] == 0 {
			continue
		}
		for label, end := span(s.labelEnds, int(s.urls[to]-1)); label < end; label++ {
			if s.uses[label] == 0 {
				continue
			}
			c := candidate{text: s.text(label), pages: s.uses[label] - 1}
			if at, known := slices.BinarySearchFunc(found[:earlier], c, compareTexts); known {
				found[at].pages += c.pages
			} else if len(c.text) > 0 {
				hash := &s.textHashes[number(s.labels, label)]
				if *hash == 0 {
					*hash = maphash.Bytes(g.seed, bytes.ToLower(c.text)) | 1
				}
				c.key = 3*g.sites[to] + *hash
				found = append(found, c)
			}
		}
		if earlier > 0 && len(found) > earlier {
			slices.SortFunc(found, compareTexts)
		}
	}
	if len(found) > maxAnchors {
		slices.SortFunc(found, func(a, b candidate) int {
			return cmp.Or(b.weight()-a.weight(), len(a.text)-len(b.text), compareTexts(a, b))
		})
		found = found[:maxAnchors]
		slices.SortFunc(found, compareTexts)
	}
	return found
}

// countTargets also fills in the textHashes, so that the graph is only read from then on.
func (g *Graph) countTargets() {
	g.targets = hashtable.New[int32](len(g.pages))
	var found []candidate
	for to := range g.pages {
		found = g.candidates(to, found)
		for _, c := range found {
			*g.targets.Add(c.key)++
		}
	}
}

func (g *Graph) eachAnchor(to int, visit func(text []byte, weight int)) {
	var room [maxAnchors]candidate
	for _, c := range g.candidates(to, room[:]) {
		if *g.targets.Get(c.key) <= maxTargets {
			visit(c.text, c.weight())
		}
	}
}

// Anchors returns what other pages call a page. It is safe for concurrent use.
func (g *Graph) Anchors(to int) (anchors []Anchor) {
	g.eachAnchor(to, func(text []byte, weight int) { anchors = append(anchors, Anchor{string(text), weight}) })
	return anchors
}

// AnchorsHash changes with a page's Anchors, and is zero if it has none.
func (g *Graph) AnchorsHash(to int) (hash uint64) {
	g.eachAnchor(to, func(text []byte, weight int) { hash += xxhash.Sum64(text) * uint64(2*weight+1) })
	return hash
}

// PageRanks returns each page's PageRank on a logarithmic scale from 0, for a page without links to it, to 1.
func (g *Graph) PageRanks() []float32 {
	size := 0
	for _, s := range g.segments {
		for _, uses := range s.uses {
			size += int(max(uses, 1) - 1)
		}
	}
	out, ends := make([]uint32, 0, size), make([]int, 1, len(g.pages)+1)
	for from := range g.pages {
		g.visitLinks(from, func(_ int, to uint32, counts bool) {
			if counts && (len(out) == ends[from] || out[len(out)-1] != to) {
				out = append(out, to)
			}
		})
		ends = append(ends, len(out))
	}
	rank, next := make([]float32, len(g.pages)), make([]float32, len(g.pages))
	for range iterations {
		for from := range g.pages {
			targets := out[ends[from]:ends[from+1]]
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
	return rank
}
