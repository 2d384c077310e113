// Package unanswered counts the searches that find nothing, so that an operator can see what is missing.
//
// It lives in memory only. Until enough visitors have asked the same, it keeps just a keyed hash of the search.
// A visitor is a hash that differs for each search, so that one person's searches are not listed together.
package unanswered

import (
	"cmp"
	"hash/maphash"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// MinVisitors must have asked the same before it is shown. What fewer have asked may be personal.
	MinVisitors = 3
	// MaxVisitors is where the count for one search stops.
	MaxVisitors = 1000
	// MaxAge is how long a search is remembered after it was last asked.
	MaxAge = 30 * 24 * time.Hour

	// maxBytes is the length of the longest search that is counted, with its filters.
	maxBytes = 300
	// The searches that are not shown have a limit of their own, so that one visitor's flood cannot push out those that are.
	maxHidden, maxShown = 20_000, 1000
)

// Search is what a visitor asked.
type Search struct {
	Query string `json:"query"`
	// Filters are the parameters that left pages out, as in a URL.
	Filters string `json:"filters"`
}

// Entry is a search that enough visitors have asked in vain.
type Entry struct {
	Search
	Visitors int `json:"visitors"`
	// Day is when it was last asked, in UTC. A closer time could be matched with a proxy's log.
	Day string `json:"day"`
}

// tally is the count for one search.
type tally struct {
	search   Search // empty while it is hidden
	visitors []uint32
	last     time.Time
}

// Counter is safe for concurrent use. A nil Counter counts nothing.
type Counter struct {
	seed maphash.Seed

	mu            sync.Mutex
	hidden, shown map[uint64]*tally
}

// New returns an empty Counter.
func New() *Counter {
	return &Counter{seed: maphash.MakeSeed(), hidden: map[uint64]*tally{}, shown: map[uint64]*tally{}}
}

// Missed counts a search that has found nothing.
func (c *Counter) Missed(s Search, visitor netip.Addr) {
	if s = s.normalized(); c == nil || s.Query == "" || len(s.Query)+len(s.Filters) > maxBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	key := maphash.Comparable(c.seed, s)
	t := cmp.Or(c.shown[key], c.hidden[key])
	if t == nil || t.expired() {
		t = &tally{}
	}
	t.last = time.Now()
	if tag := c.tag(key, visitor); len(t.visitors) < MaxVisitors && !slices.Contains(t.visitors, tag) {
		t.visitors = append(t.visitors, tag)
	}
	c.forget(key)
	if len(t.visitors) < MinVisitors {
		put(c.hidden, key, t, maxHidden)
		return
	}
	t.search = Search{strings.Clone(s.Query), strings.Clone(s.Filters)} // a part of a string would keep the whole request alive
	put(c.shown, key, t, maxShown)
}

// Found forgets a search, since it now has results.
func (c *Counter) Found(s Search) {
	if c == nil {
		return
	}
	key := maphash.Comparable(c.seed, s.normalized())
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forget(key)
}

// List returns what may be shown, with the most visitors first.
func (c *Counter) List() (entries []Entry) {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.shown, func(_ uint64, t *tally) bool { return t.expired() })
	for _, t := range c.shown {
		entries = append(entries, Entry{t.search, len(t.visitors), t.last.UTC().Format(time.DateOnly)})
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(b.Visitors-a.Visitors, strings.Compare(a.Query, b.Query), strings.Compare(a.Filters, b.Filters))
	})
	return entries
}

func (c *Counter) forget(key uint64) {
	delete(c.hidden, key)
	delete(c.shown, key)
}

func (c *Counter) tag(key uint64, visitor netip.Addr) uint32 {
	type asking struct {
		key     uint64
		address [16]byte
	}
	return uint32(maphash.Comparable(c.seed, asking{key, visitor.As16()}))
}

// normalized ignores case and spacing. OR keeps its capitals, without which it is a word.
func (s Search) normalized() Search {
	words := strings.Fields(s.Query)
	for i, word := range words {
		if word != "OR" {
			words[i] = strings.ToLower(word)
		}
	}
	return Search{strings.Join(words, " "), s.Filters}
}

func (t *tally) expired() bool { return time.Since(t.last) > MaxAge }

// put makes room, if need be, by dropping the tenth of the tallies that were asked longest ago.
func put(tallies map[uint64]*tally, key uint64, t *tally, limit int) {
	if len(tallies) >= limit {
		oldestFirst := slices.SortedFunc(maps.Keys(tallies), func(a, b uint64) int { return tallies[a].last.Compare(tallies[b].last) })
		for _, old := range oldestFirst[:limit/10] {
			delete(tallies, old)
		}
	}
	tallies[key] = t
}
