package remote

import (
	"context"
	"slices"
	"sync"
	"time"

	"freshet/index/query"
)

// maxCountedWords bounds the work of weighing one query. The shortest words of a longer one are taken for common.
const maxCountedWords = 256

// countHolders returns the number of pages, and of those that hold each word.
func (v *View) countHolders(ctx context.Context, words []query.Word) (pages int, holders []int, err error) {
	if pages = v.holders.get(holderKey{}); pages == 0 {
		all, err := count(ctx, v.client, v.name, inState())
		if err != nil {
			return 0, nil, err
		}
		pages = all[0]
		v.holders.put(holderKey{}, pages)
	}
	counts := map[holderKey]int{}
	var asked []query.Word
	for _, w := range slices.SortedStableFunc(slices.Values(words), func(a, b query.Word) int { return len(b.Form) - len(a.Form) }) {
		if _, met := counts[keyOf(w)]; met {
			continue
		}
		if counts[keyOf(w)] = v.holders.get(keyOf(w)); counts[keyOf(w)] > 0 {
			continue
		}
		if counts[keyOf(w)], w.InTitle = 1+pages/2, false; len(asked) < maxCountedWords {
			asked = append(asked, w)
		}
	}
	if err := v.countWords(ctx, asked, counts); err != nil {
		return 0, nil, err
	}
	for _, w := range words {
		holders = append(holders, counts[keyOf(w)])
	}
	return pages, holders, nil
}

// countWords visits the pages that have any of some words, which is less than scoring them will.
func (v *View) countWords(ctx context.Context, words []query.Word, counts map[holderKey]int) error {
	if len(words) == 0 {
		return nil
	}
	var some query.Any
	var each []object
	for _, w := range words {
		some, each = append(some, w), append(each, v.matching(w).json())
	}
	answer, err := v.one(ctx, object{
		"query": allOf(v.matching(some)).json(), "size": 0, "track_total_hits": false, "aggs": object{wordsField: object{"filters": object{"filters": each}}},
	})
	buckets := answer.Aggregations[wordsField].Buckets
	for i, w := range words[:min(len(words), len(buckets))] {
		counts[keyOf(w)] = buckets[i].Count
		v.holders.put(keyOf(w), buckets[i].Count)
	}
	return err
}

// holderKey names a word. The zero key stands for all pages.
type holderKey struct {
	spelling      string
	exact, prefix bool
}

func keyOf(w query.Word) holderKey { return holderKey{w.Spelling, w.Exact, w.Prefix} }

// holderCache remembers for a while how many pages hold the common words, which cost most to count and change least.
type holderCache struct {
	mu     sync.Mutex
	since  time.Time
	counts map[holderKey]int
}

func (c *holderCache) get(key holderKey) int {
	const maxAge, maxWords = 10 * time.Minute, 50_000
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.since) > maxAge || len(c.counts) > maxWords {
		c.since, c.counts = time.Now(), map[holderKey]int{}
	}
	return c.counts[key]
}

func (c *holderCache) put(key holderKey, pages int) {
	const common = 32
	c.mu.Lock()
	defer c.mu.Unlock()
	if pages >= common {
		c.counts[key] = pages
	}
}
