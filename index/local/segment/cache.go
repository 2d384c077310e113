package segment

import (
	"container/list"
	"strings"
	"sync"

	"freshet/internal/rights"
)

// Cache keeps the most recently used lists and words of any number of segments, up to a size in bytes.
type Cache struct {
	mu      sync.Mutex
	free    int
	entries map[cacheKey]*list.Element
	recent  list.List // of cacheEntry, the latest first
}

type cacheKey struct {
	part  uint64
	kind  entryKind
	forms string
	// hidden is zero for an entry that is the same for every visitor.
	hidden rights.Key
}

type entryKind uint8

const (
	formEntry entryKind = iota
	sumEntry
	exactEntry
	wordEntry
	looseEntry
	sentenceEntry // of a loose word in a sentence
	prefixEntry
	scoredEntry // the forms of a prefix that add to a score
)

type cacheEntry struct {
	key   cacheKey
	value any
	bytes int
}

// NewCache returns an empty cache.
func NewCache(bytes int) *Cache {
	return &Cache{free: bytes, entries: map[cacheKey]*list.Element{}}
}

// Free returns how many bytes more the cache can take without dropping anything.
func (c *Cache) Free() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.free
}

func (c *Cache) get(key cacheKey) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		return nil
	}
	c.recent.MoveToFront(e)
	return e.Value.(cacheEntry).value
}

func (c *Cache) put(key cacheKey, value any, bytes int) {
	const overhead = 350 // the List, the entry and their places in the map and the list
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] != nil {
		return
	}
	key.forms = strings.Clone(key.forms) // it may be a slice of a whole query
	entry := cacheEntry{key, value, overhead + len(key.forms) + bytes}
	c.entries[key] = c.recent.PushFront(entry)
	for c.free -= entry.bytes; c.free < 0; {
		oldest := c.recent.Remove(c.recent.Back()).(cacheEntry)
		delete(c.entries, oldest.key)
		c.free += oldest.bytes
	}
}
