package index

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/part"
	"freshet/index/query"
)

// tally collects, for each value of a filter, the duplicate group of each page that has it.
type tally struct{ hosts, languages, types map[string][]uint32 }

func newTally() tally {
	return tally{map[string][]uint32{}, map[string][]uint32{}, map[string][]uint32{}}
}

func (t tally) add(doc *part.Doc) {
	if doc.Control != "" {
		return
	}
	host := siteOf(doc)
	t.hosts[host] = append(t.hosts[host], doc.Group)
	t.types[string(doc.Type)] = append(t.types[string(doc.Type)], doc.Group)
	if doc.Lang != "" {
		t.languages[doc.Lang] = append(t.languages[doc.Lang], doc.Group)
	}
}

// pages counts every page, under its own host alone.
func (t tally) pages() Counts {
	size := func(groups []uint32) int { return len(groups) }
	return Counts{countEach(t.hosts, size), countEach(t.languages, size), countEach(t.types, size)}
}

// results counts as a search with each value would: duplicates once, and a site with its subdomains.
func (t tally) results() Counts {
	sites := map[string][]uint32{}
	for host, covering := range query.CoveringSites(slices.Collect(maps.Keys(t.hosts))) {
		for _, site := range covering {
			sites[site] = append(sites[site], t.hosts[host]...)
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
	return Counts{countEach(sites, distinct), countEach(t.languages, distinct), countEach(t.types, distinct)}
}

func countEach(groups map[string][]uint32, count func([]uint32) int) []Count {
	counts := make(map[string]int, len(groups))
	for value := range groups {
		counts[value] = count(groups[value])
	}
	return commonestFirst(counts)
}

func commonestFirst(pages map[string]int) []Count {
	counts := make([]Count, 0, len(pages))
	for value, n := range pages {
		counts = append(counts, Count{value, n})
	}
	slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(b.Pages-a.Pages, strings.Compare(a.Value, b.Value)) })
	return counts
}
