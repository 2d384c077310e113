package part

import (
	"container/list"
	"sync"
)

// Cache keeps the most recently used postings of any number of parts, up to a size in bytes.
// It holds words of the index, never those of a query that matched nothing.
type Cache struct {
	mu      sync.Mutex
	free    int
	entries map[cacheKey]*list.Element
	recent  list.List // of cacheEntry, the latest first
}

type cacheKey struct {
	part     uint64
	averages Averages
	forms    string
}

type cacheEntry struct {
	key   cacheKey
	list  *List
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

func (c *Cache) get(key cacheKey) *List {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		return nil
	}
	c.recent.MoveToFront(e)
	return e.Value.(cacheEntry).list
}

func (c *Cache) put(key cacheKey, l *List) {
	const overhead = 350 // the List, the entry and their places in the map and the list
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] != nil {
		return
	}
	entry := cacheEntry{key, l, overhead + len(key.forms) + l.bytes()}
	c.entries[key] = c.recent.PushFront(entry)
	for c.free -= entry.bytes; c.free < 0; {
		oldest := c.recent.Remove(c.recent.Back()).(cacheEntry)
		delete(c.entries, oldest.key)
		c.free += oldest.bytes
	}
}
