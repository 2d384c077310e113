package engine

import (
	"cmp"
	"slices"
	"strings"

	"freshet/internal/nullable"
)

// Summary says what a search would find now: the version with the fresh pages, less the removals.
type Summary struct {
	Pages int `json:"pages"`
	// Overlay is how many of the pages came by the change log.
	Overlay int `json:"overlay"`
	// Counts has every page, duplicates too, under its own host. Version.Counts has the numbers to show beside a link.
	Counts Counts `json:"counts"`
}

// Counts has a number for each value of the filters, the largest first.
type Counts struct {
	Sites     []Count `json:"sites"`
	Languages []Count `json:"languages"`
	Types     []Count `json:"types"`
	// Collections leaves out the pages of none.
	Collections []Count `json:"collections"`
}

// Lists returns the list of each filter.
func (c *Counts) Lists() []*[]Count {
	return []*[]Count{&c.Sites, &c.Languages, &c.Types, &c.Collections}
}

// WithEmptyLists returns the counts with no nil list, which JSON would show as null.
func (c Counts) WithEmptyLists() Counts {
	for _, list := range c.Lists() {
		*list = nullable.EmptyIfNil(*list)
	}
	return c
}

// Count is the number of pages with one value.
type Count struct {
	Value string `json:"value"`
	Pages int    `json:"pages"`
}

// CommonestFirst lists the values of a map by falling number, and then in order.
func CommonestFirst(pages map[string]int) []Count {
	counts := make([]Count, 0, len(pages))
	for value, n := range pages {
		counts = append(counts, Count{value, n})
	}
	slices.SortFunc(counts, CompareCounts)
	return counts
}

// CompareCounts is the order of CommonestFirst.
func CompareCounts(a, b Count) int { return cmp.Or(b.Pages-a.Pages, strings.Compare(a.Value, b.Value)) }
