package index

import (
	"context"
	"slices"

	"freshet/index/internal/duplicate"
	"freshet/internal/page"
)

// MaxCopiesOf is the most pages that one Request may ask the duplicates of.
const MaxCopiesOf = 1000

// copies answers Request.CopiesOf.
func (index reader) copies(ctx context.Context, urls []string) (Result, error) {
	groups, err := index.Groups(ctx, urls)
	result := Result{Hits: []Hit{}}
	for _, members := range groups {
		if len(members) > 1 {
			result.Copies = append(result.Copies, slices.Sorted(slices.Values(members)))
		}
	}
	slices.SortFunc(result.Copies, slices.Compare)
	return result, err
}

// Duplicates tells which pages a search would fold together, for callers whose pages are in no index.
type Duplicates struct{}

// Keys returns a few hashes of a page. Its duplicates nearly always share one.
func (Duplicates) Keys(c page.Content) []uint64 {
	return duplicate.FingerprintOf(c.Title, c.Headings, c.Text).Keys()
}

// Same reports whether a search would show two pages as one.
func (Duplicates) Same(a, b page.Content) bool {
	pages := [...]*page.Content{&a, &b}
	groups := duplicate.NewGroups(len(pages), func(n uint32) duplicate.Page {
		return duplicate.Page{Fingerprint: *duplicate.FingerprintOf(pages[n].Title, pages[n].Headings, pages[n].Text)}
	}, func(n uint32) string { return pages[n].Text })
	return groups.Join(0) == groups.Join(1)
}
