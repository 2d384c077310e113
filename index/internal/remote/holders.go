package remote

import (
	"context"
	"slices"
	"sync"
	"time"

	"freshet/index/internal/query"
)

// maxCountedWords bounds the searches that weighing one query takes. The shortest words of a longer one are taken for common.
const maxCountedWords = 256

// countHolders returns the number of pages, and of those that hold each word.
func (v *View) countHolders(ctx context.Context, words []query.Word) (pages int, holders []int, err error) {
	counts := map[holderKey]int{}
	var asked []holderKey
	var clauses []clause
	ask := func(key holderKey, c func() clause) {
		if _, met := counts[key]; met {
			return
		}
		if n := v.holders.get(key); n > 0 {
			counts[key] = n
		} else if len(asked) < maxCountedWords {
			counts[key], asked, clauses = 0, append(asked, key), append(clauses, c())
		}
	}
	ask(holderKey{}, func() clause { return inState() })
	for _, w := range slices.SortedStableFunc(slices.Values(words), func(a, b query.Word) int { return len(b.Form) - len(a.Form) }) {
		w.InTitle = false
		ask(keyOf(w), func() clause { return v.matching(w) })
	}
	found, err := count(ctx, v.client, v.name, clauses...)
	if err != nil {
		return 0, nil, err
	}
	for i, key := range asked {
		counts[key] = found[i]
		v.holders.put(key, found[i])
	}
	pages = counts[holderKey{}]
	for _, w := range words {
		n, counted := counts[keyOf(w)]
		if !counted {
			n = 1 + pages/2
		}
		holders = append(holders, n)
	}
	return pages, holders, nil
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
