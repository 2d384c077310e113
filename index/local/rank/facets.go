package rank

import (
	"maps"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/engine"
	"freshet/index/local/segment"
	"freshet/index/query"
)

// Facets collects, for each value of a filter, the duplicate group of each page that has it.
type Facets struct{ hosts, languages, types, collections map[string][]uint32 }

// NewFacets returns facets without pages.
func NewFacets() Facets {
	return Facets{map[string][]uint32{}, map[string][]uint32{}, map[string][]uint32{}, map[string][]uint32{}}
}

// Add takes in a page, unless it is a control page.
func (f Facets) Add(seg *segment.Segment, doc uint32) {
	kind, group := seg.Kind(int(doc)), seg.Groups[doc]
	if kind.Control != "" {
		return
	}
	f.hosts[kind.Host] = append(f.hosts[kind.Host], group)
	f.types[string(kind.Type)] = append(f.types[string(kind.Type)], group)
	if kind.Lang != "" {
		f.languages[kind.Lang] = append(f.languages[kind.Lang], group)
	}
	if kind.Collection != "" {
		f.collections[kind.Collection] = append(f.collections[kind.Collection], group)
	}
}

// Pages counts every page, under its own host alone.
func (f Facets) Pages() engine.Counts {
	return f.counts(f.hosts, func(groups []uint32) int { return len(groups) })
}

// Results counts as a search with each value would: duplicates once, and a site with its subdomains.
func (f Facets) Results() engine.Counts {
	sites := map[string][]uint32{}
	for host, covering := range query.CoveringSites(slices.Collect(maps.Keys(f.hosts))) {
		for _, site := range covering {
			sites[site] = append(sites[site], f.hosts[host]...)
		}
	}
	var seen bitset.BitSet
	distinct := func(groups []uint32) (n int) {
		for _, group := range groups {
			if !seen.Test(uint(group)) {
				seen.Set(uint(group))
				n++
			}
		}
		for _, group := range groups {
			seen.Clear(uint(group))
		}
		return n
	}
	return f.counts(sites, distinct)
}

func (f Facets) counts(sites map[string][]uint32, count func([]uint32) int) engine.Counts {
	return engine.Counts{
		Sites: countEach(sites, count), Languages: countEach(f.languages, count), Types: countEach(f.types, count), Collections: countEach(f.collections, count),
	}
}

func countEach(groups map[string][]uint32, count func([]uint32) int) []engine.Count {
	counts := make(map[string]int, len(groups))
	for value := range groups {
		counts[value] = count(groups[value])
	}
	return engine.CommonestFirst(counts)
}
