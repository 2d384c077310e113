package index

import (
	"context"
	"slices"
	"sync"

	"freshet/index/analysis"
	"freshet/index/query"
)

// Curation is what the operator has decided about searches. It is no part of a version: it comes with each Request,
// so it holds at once and on every version. It must not change once it has been used. Nil decides nothing.
type Curation struct {
	// DefaultCollections are searched, beside the pages of no collection, by a request that names none. Empty is all.
	DefaultCollections []string `json:"default_collections"`
	// Synonyms holds groups of terms, each of which finds the others.
	Synonyms [][]string `json:"synonyms"`
	// Pins holds, by the PinKey of a query, the URLs to show first, in order.
	Pins map[string][]string `json:"pins"`

	compile   sync.Once
	thesaurus *query.Thesaurus
}

// scoped confines a query that names no collection to the default ones.
//
// The engines fold duplicates only among the pages that meet every clause, so a page of another collection never takes
// the place of its copy, and counts, suggestions and corrections agree.
func (c *Curation) scoped(q query.All) query.All {
	if c == nil || len(c.DefaultCollections) == 0 || query.NamesCollection(q) {
		return q
	}
	return append(slices.Clip(q), query.InCollections(append([]string{""}, c.DefaultCollections...)...))
}

func (c *Curation) withSynonyms(q query.All, languages analysis.Languages) query.All {
	if c == nil || len(c.Synonyms) == 0 {
		return q
	}
	c.compile.Do(func() { c.thesaurus = query.NewThesaurus(c.Synonyms) })
	return c.thesaurus.Expand(q, languages)
}

// reading is a request's query as the engine is to search for it.
type reading struct {
	clauses query.All
	// pins holds the URLs that are pinned for it. The clauses match those of them that pass the filters.
	pins []string
	// guess is the query's text with its likeliest completion, if that stands in for the last word.
	guess string
}

// interpret adds to a request's clauses their synonyms, the endings of an unfinished word, and the pinned pages.
func (index reader) interpret(ctx context.Context, r Request, clauses query.All) (q reading, err error) {
	if r.Sort == ByRelevance {
		q.pins = r.Curation.pinsFor(clauses)
		if r.pinKey != "" && r.Curation != nil && len(r.Curation.Pins[r.pinKey]) > 0 {
			q.pins = r.Curation.Pins[r.pinKey]
		}
	}
	q.clauses = r.Curation.withSynonyms(clauses, index.Languages())
	if r.Prefix {
		q.clauses, q.guess, err = index.readUnfinished(ctx, q.clauses, r.Query)
	}
	if completed, err := query.Parse(q.guess); err == nil && len(completed) > 0 && len(q.pins) == 0 && r.Sort == ByRelevance {
		q.pins = r.Curation.pinsFor(completed)
	}
	q.clauses = withPins(q.clauses, q.pins)
	return q, err
}
