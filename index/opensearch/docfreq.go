package opensearch

import (
	"context"
	"slices"
	"sync"
	"time"

	"freshet/index/internal/engine"
	"freshet/index/query"
)

// maxCountedWords bounds the work of weighing one query. The shortest words of a longer one are assumed to be common.
const maxCountedWords = 256

// allPages is the key under which the cache has the number of pages.
var allPages query.WordKey

// countPages returns the number of pages, and of those that hold each word.
func (v *View) countPages(ctx context.Context, q engine.Query) (pages int, docFreqs map[query.WordKey]int, err error) {
	if pages = v.docFreqs.get(allPages); pages == 0 {
		all, err := count(ctx, v.client, v.name, v.permitted(inState()))
		if err != nil {
			return 0, nil, err
		}
		pages = all[0]
		v.docFreqs.put(allPages, pages)
	}
	docFreqs = map[query.WordKey]int{}
	var uncached []query.Word
	for _, w := range slices.SortedStableFunc(slices.Values(query.Words(q.Clauses)), func(a, b query.Word) int { return len(b.Form) - len(a.Form) }) {
		if _, met := docFreqs[w.Key()]; met {
			continue
		}
		if docFreqs[w.Key()] = v.docFreqs.get(w.Key()); docFreqs[w.Key()] > 0 {
			continue
		}
		if docFreqs[w.Key()], w.InTitle = 1+pages/2, false; len(uncached) < maxCountedWords {
			uncached = append(uncached, w)
		}
	}
	return pages, docFreqs, v.countWords(ctx, clauseSets{v, q.IgnoreAnchors}, uncached, docFreqs)
}

// countWords visits the pages that have any of some words, which is less work than scoring them will be.
func (v *View) countWords(ctx context.Context, sets clauseSets, words []query.Word, docFreqs map[query.WordKey]int) error {
	if len(words) == 0 {
		return nil
	}
	each := make([]clause, len(words))
	for i, w := range words {
		each[i] = sets.Word(w)
	}
	filters, _ := list(each)
	answer, err := v.search(ctx, object{
		"query": v.permitted(sets.Or(each...)).json(), "size": 0, "track_total_hits": false, "aggs": object{wordsField: object{"filters": object{"filters": filters}}},
	})
	buckets := answer.Aggregations[wordsField].Buckets
	for i, w := range words[:min(len(words), len(buckets))] {
		docFreqs[w.Key()] = buckets[i].Count
		v.docFreqs.put(w.Key(), buckets[i].Count)
	}
	return err
}

// docFreqCache remembers for a while how many pages hold the common words, which cost most to count and change least.
type docFreqCache struct {
	mu     sync.Mutex
	since  time.Time
	counts map[query.WordKey]int
}

func (c *docFreqCache) get(key query.WordKey) int {
	const maxAge, maxWords = 10 * time.Minute, 50_000
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.since) > maxAge || len(c.counts) > maxWords {
		c.since, c.counts = time.Now(), map[query.WordKey]int{}
	}
	return c.counts[key]
}

func (c *docFreqCache) put(key query.WordKey, pages int) {
	const common = 32
	c.mu.Lock()
	defer c.mu.Unlock()
	if pages >= common {
		c.counts[key] = pages
	}
}
