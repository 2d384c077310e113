package segment

import (
	"hash/maphash"
	"strings"
	"sync"

	"freshet/internal/rights"
)

// Cache keeps the most recently used lists and words of any number of segments, up to a size in bytes.
type Cache struct {
	mu   sync.Mutex
	free int
	// entries is by the hash of the key, which keeps the table small enough for the processor's cache. Of two keys with one hash, only the first is kept.
	entries map[uint64]*cacheEntry
	seed    maphash.Seed
	// ring holds no value. It links the latest entry, as its next, to the one that was used longest ago.
	ring cacheEntry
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
	key            cacheKey
	value          any
	bytes          int
	previous, next *cacheEntry
}

func (e *cacheEntry) unlink() { e.previous.next, e.next.previous = e.next, e.previous }

func (e *cacheEntry) linkAfter(other *cacheEntry) {
	e.previous, e.next = other, other.next
	e.previous.next, e.next.previous = e, e
}

// NewCache returns an empty cache.
func NewCache(bytes int) *Cache {
	c := &Cache{free: bytes, entries: map[uint64]*cacheEntry{}, seed: maphash.MakeSeed()}
	c.ring.previous, c.ring.next = &c.ring, &c.ring
	return c
}

func (c *Cache) hash(key *cacheKey) uint64 {
	return maphash.String(c.seed, key.forms) + key.part<<8 + uint64(key.kind) + little.Uint64(key.hidden[:])
}

// Free returns how many bytes more the cache can take without dropping anything.
func (c *Cache) Free() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.free
}

func (c *Cache) get(key cacheKey) any {
	hash := c.hash(&key)
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[hash]
	if e == nil || e.key != key {
		return nil
	}
	e.unlink()
	e.linkAfter(&c.ring)
	return e.value
}

func (c *Cache) put(key cacheKey, value any, bytes int) {
	const overhead = 350 // the List, the entry and its place in the map
	hash := c.hash(&key)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[hash] != nil {
		return
	}
	key.forms = strings.Clone(key.forms) // it may be a slice of a whole query
	e := &cacheEntry{key: key, value: value, bytes: overhead + len(key.forms) + bytes}
	c.entries[hash] = e
	e.linkAfter(&c.ring)
	for c.free -= e.bytes; c.free < 0; {
		oldest := c.ring.previous
		oldest.unlink()
		delete(c.entries, c.hash(&oldest.key))
		c.free += oldest.bytes
	}
}
