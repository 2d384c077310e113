package rank

import (
	"math/bits"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/engine"
	"freshet/index/local/segment"
	"freshet/index/query"
)

// selection is a set of pages for each of some segments.
type selection struct {
	segments []SegmentView
	sets     []*bitset.BitSet
}

// facet is something that pages are counted by.
type facet uint8

const (
	byHost facet = iota // every page under its own host alone
	bySite              // each group under every value of site: that covers one of its pages
	byLanguage
	byType
	byCollection
)

type facetValue struct {
	facet
	value string
}

// valuesOf returns the values that the pages of a kind have, but for their site.
func valuesOf(kind *segment.Kind) [3]facetValue {
	return [...]facetValue{{byLanguage, kind.Lang}, {byType, string(kind.Type)}, {byCollection, kind.Collection}}
}

// ofKind is the selected pages of one kind in one segment.
type ofKind struct {
	*segment.Kind
	pages int
	// shared holds the group of each of them that has duplicates.
	shared []uint32
}

// kinds sorts the pages by kind, and leaves out the control pages. It visits single pages only for their groups, if asked to.
func (s selection) kinds(withGroups bool) (kinds []*ofKind) {
	for i, seg := range s.segments {
		words, byNumber := s.sets[i].Words(), map[uint32]*ofKind{}
		var k *ofKind
		for _, run := range seg.KindRuns {
			pages, kind := words[run.Block]&run.Pages, &seg.Kinds[run.Kind]
			if pages == 0 || kind.Control != "" {
				continue
			}
			if k == nil || k.Kind != kind {
				if k = byNumber[run.Kind]; k == nil {
					k = &ofKind{Kind: kind}
					byNumber[run.Kind], kinds = k, append(kinds, k)
				}
			}
			k.pages += bits.OnesCount64(pages)
			for pages &= seg.Shared.Words()[run.Block]; withGroups && pages != 0; pages &= pages - 1 {
				k.shared = append(k.shared, seg.Groups[int(run.Block)*segment.BlockPages+firstOf(pages)])
			}
		}
	}
	return kinds
}

// tally holds a number for each value.
type tally map[facetValue]int

// CountPages counts every page of a set for each segment, under its own host alone.
func CountPages(segments []SegmentView, sets []*bitset.BitSet) engine.Counts {
	t := tally{}
	for _, k := range (selection{segments, sets}).kinds(false) {
		t[facetValue{byHost, k.Host}] += k.pages
		t[facetValue{bySite, k.Host}] += k.pages
		for _, value := range valuesOf(k.Kind) {
			t[value] += k.pages
		}
	}
	return t.counts()
}

// counts counts as a search with each value would: duplicates once, and a site with its subdomains.
func (s selection) counts() engine.Counts { return s.tally(false).counts() }

// tally counts the groups under each value. Unless everySite is set, it leaves out the sites that are not the host of a selected page.
func (s selection) tally(everySite bool) tally {
	t, kinds, having := tally{}, s.kinds(true), map[facetValue][]*ofKind{}
	for _, k := range kinds {
		t[facetValue{byHost, k.Host}] += k.pages
	}
	add := func(value facetValue, k *ofKind) {
		if t[value] += k.pages - len(k.shared); len(k.shared) > 0 {
			having[value] = append(having[value], k)
		}
	}
	for _, k := range kinds {
		for _, value := range valuesOf(k.Kind) {
			add(value, k)
		}
		for _, site := range query.SitesOf(k.Host) {
			if everySite || t[facetValue{byHost, site}] > 0 {
				add(facetValue{bySite, site}, k)
			}
		}
	}
	if len(having) > 0 {
		seen := bitset.New(uint(groupsOf(s.segments))).Words()
		for value, kinds := range having {
			t[value] += countGroups(kinds, seen)
		}
	}
	return t
}

// countGroups counts the different groups of some kinds' duplicates. It takes an empty set, and leaves it so.
func countGroups(kinds []*ofKind, seen groupSet) (n int) {
	visited := 0
	for _, k := range kinds {
		visited += len(k.shared)
		for _, group := range k.shared {
			n += seen.add(group)
		}
	}
	if visited > len(seen)/4 {
		clear(seen)
		return n
	}
	for _, k := range kinds {
		for _, group := range k.shared {
			seen[group/64] = 0
		}
	}
	return n
}

func (t tally) counts() engine.Counts {
	byFacet := [...]map[string]int{bySite: {}, byLanguage: {}, byType: {}, byCollection: {}}
	for v, n := range t {
		if n > 0 && v.value != "" && v.facet != byHost && (v.facet != bySite || t[facetValue{byHost, v.value}] > 0) {
			byFacet[v.facet][v.value] = n
		}
	}
	list := func(f facet) []engine.Count { return engine.CommonestFirst(byFacet[f]) }
	return engine.Counts{Sites: list(bySite), Languages: list(byLanguage), Types: list(byType), Collections: list(byCollection)}
}

// groupSet is the words of a bit set of groups.
type groupSet []uint64

// add returns 1 if a group is new, and else 0. It takes no branch, since duplicates come in no order that a processor could guess.
func (s groupSet) add(group uint32) int {
	before := s[group/64]
	s[group/64] = before | 1<<(group%64)
	return int(^before >> (group % 64) & 1)
}

// groupsOf returns a number that is above that of every group.
func groupsOf(segments []SegmentView) (n int) {
	for _, seg := range segments {
		n = max(n, int(seg.First)+seg.Len())
	}
	return n
}
