// Package indextest has what tests need to build a version without a store.
package indextest

import (
	"iter"
	"maps"
	"slices"

	"freshet/internal/page"
)

// Corpus implements index.Corpus. A page's revision is its stamp.
type Corpus struct {
	ByURL map[string]page.Page
	// Read lists the pages that were asked for.
	Read []string
}

// NewCorpus returns a corpus of some pages.
func NewCorpus(pages ...page.Page) *Corpus {
	c := &Corpus{ByURL: map[string]page.Page{}}
	for _, p := range pages {
		c.ByURL[p.URL] = p
	}
	return c
}

// Entries implements index.Corpus.
func (c *Corpus) Entries() iter.Seq2[page.Entry, error] {
	return func(yield func(page.Entry, error) bool) {
		for _, url := range slices.Sorted(maps.Keys(c.ByURL)) {
			if p := c.ByURL[url]; !yield(page.Entry{URL: url, Stamp: p.Revision, Seen: p.Seen, Searchable: p.Searchable}, nil) {
				return
			}
		}
	}
}

// Pages implements index.Corpus.
func (c *Corpus) Pages(urls []string) iter.Seq2[page.Page, error] {
	c.Read = append(c.Read, urls...)
	return func(yield func(page.Page, error) bool) {
		for _, url := range urls {
			p, ok := c.ByURL[url]
			if p.Stamp = p.Revision; ok && !yield(p, nil) {
				return
			}
		}
	}
}
