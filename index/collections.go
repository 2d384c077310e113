package index

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/index/internal/engine"
	"freshet/index/query"
	"freshet/internal/page"
	"freshet/internal/rights"
)

// CollectionFilter returns a Request's Filter for the pages of any of some collections, which may include AnyCollection.
func CollectionFilter(names []string) (string, error) {
	operators := make([]string, len(names))
	for i, name := range names {
		if _, err := page.CollectionName(name); err != nil && name != AnyCollection {
			return "", err
		}
		operators[i] = string(query.Collection) + ":" + strings.TrimSpace(name)
	}
	return strings.Join(operators, " OR "), nil
}

// countCollections gives the total that a request would have with each collection in place of those of its filter, or of the default ones.
func (index reader) countCollections(ctx context.Context, r Request) ([]Count, error) {
	r.anyCollection = true
	clauses, err := r.parse()
	if err != nil {
		return nil, err
	}
	q, err := index.interpret(ctx, r, clauses)
	if err != nil {
		return nil, err
	}
	if q.clauses, err = index.loosen(ctx, q.clauses); err != nil {
		return nil, err
	}
	counts, err := index.countMatches(ctx, q.clauses)
	return counts.Collections, err
}

func (index reader) countMatches(ctx context.Context, clauses query.All) (Counts, error) {
	plan, err := index.Plan(ctx, engine.Query{Clauses: clauses, IgnoreAnchors: index.ignoreAnchors, Depth: 1, Total: true, Counts: true})
	if err != nil {
		return Counts{}, err
	}
	defer plan.Close()
	matches, err := plan.Full(ctx)
	if err != nil {
		return Counts{}, err
	}
	return matches.Counts(ctx)
}

// unknownWords returns the words of a query that are worth correcting: those that no page holds, of the ones that the request can see.
// A word with a synonym or a pin is known to the operator.
func (index reader) unknownWords(ctx context.Context, plan engine.Plan, q reading, hasFullMatch bool) (unknown []query.Word, err error) {
	unknown = plan.UnknownWords()
	scope := slices.DeleteFunc(slices.Clone(q.clauses), func(c query.Clause) bool { return !c.ChoosesCollections() })
	if !hasFullMatch && len(scope) > 0 {
		if unknown, err = index.wordsOutside(ctx, query.MainWords(q.clauses), scope); err != nil {
			return nil, err
		}
	}
	for _, clause := range query.WithSubstitutes(q.clauses) {
		if hasFullMatch || len(query.Words(clause.Substitutes[0].Node)) > 0 { // a pin whose page cannot be shown is no answer
			unknown = slices.DeleteFunc(unknown, func(w query.Word) bool { return slices.Contains(query.Words(clause.Node), w) })
		}
	}
	return unknown, nil
}

// wordsOutside returns those of some words that no page in a scope holds.
func (index reader) wordsOutside(ctx context.Context, words []query.Word, scope query.All) (outside []query.Word, err error) {
	const maxTried = 32 // each costs a cluster one search
	words = slices.DeleteFunc(words[:min(len(words), maxTried)], func(w query.Word) bool { return w.Prefix })
	if len(words) == 0 {
		return nil, nil
	}
	queries := make([]engine.Query, len(words))
	for i, w := range words {
		w.InTitle = false
		queries[i].Clauses = append(slices.Clip(scope), query.Clause{Node: w, Occur: query.Must})
	}
	counts, err := index.CountAll(ctx, queries)
	for i, n := range counts {
		if n == 0 {
			outside = append(outside, words[i])
		}
	}
	return outside, err
}

// defaultCounts keeps the counts of the pages in the default collections, which every visit to the home page asks for.
type defaultCounts struct {
	mu          sync.Mutex
	counts      Counts
	view        engine.View
	collections []string
	at          time.Time
}

func (d *defaultCounts) get(ctx context.Context, index reader, c *Curation) (Counts, error) {
	const maxAge = 10 * time.Second // on a cluster, a page expires without a new view
	d.mu.Lock()
	counts, current := d.counts, d.view == index.View && slices.Equal(d.collections, c.DefaultCollections) && time.Since(d.at) < maxAge
	d.mu.Unlock()
	if current {
		return counts, nil
	}
	counts, err := index.countMatches(ctx, c.scoped(nil))
	if err != nil {
		return counts, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.counts, d.view, d.collections, d.at = counts, index.View, c.DefaultCollections, time.Now()
	return counts, nil
}

// Counts gives, for each value of a filter, the total of a search for that value alone. It costs more than Summary.
func (v *Version) Counts(ctx context.Context, c *Curation, hidden *rights.Hidden) (Counts, error) {
	return read(v, hidden, func(index reader) (Counts, error) {
		all, err := index.Counts(ctx)
		if err != nil || len(c.scoped(nil)) == 0 {
			return all, err
		}
		cache := &v.defaultCounts
		if hidden != nil {
			cache = v.visitorDefaultCounts.Get(hidden, func() *defaultCounts { return new(defaultCounts) })
		}
		counts, err := cache.get(ctx, index, c)
		counts.Collections = all.Collections
		return counts, err
	})
}
