// Package writeback caches state that is computed from the request journal.
//
// Such state need not be written at each change. It is saved now and then together with a position in the journal, and whatever came
// later is computed again after a restart.
package writeback

import (
	"maps"
	"sync"
)

// Cache holds records in memory until they have been saved. It is safe for concurrent use.
type Cache[T any] struct {
	load func(key string) (T, error)

	mu      sync.Mutex
	records map[string]record[T]
	// generation counts the calls of Changed.
	generation int
	err        error
}

type record[T any] struct {
	value T
	// savedIn is the first generation that has this value, or 0 if it was loaded.
	savedIn int
}

// New returns a cache that asks load for the records that it lacks.
func New[T any](load func(key string) (T, error)) *Cache[T] {
	return &Cache[T]{load: load, records: map[string]record[T]{}}
}

// Get returns the record at key, or the zero one. Err tells if it could not be loaded.
func (c *Cache[T]) Get(key string) T {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, ok := c.records[key]
	if !ok {
		var err error
		if r.value, err = c.load(key); c.err == nil {
			c.err = err
		}
		c.records[key] = r
	}
	return r.value
}

// Set changes a record.
func (c *Cache[T]) Set(key string, value T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.records[key] = record[T]{value, c.generation + 1}
}

// Annotate is Set for a change that need not be saved.
func (c *Cache[T]) Annotate(key string, value T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.records[key] = record[T]{value, c.records[key].savedIn}
}

// Err returns the first error that Get met.
func (c *Cache[T]) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Changed returns the records to save. It fails if any was built on one that could not be loaded.
func (c *Cache[T]) Changed() (map[string]T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.generation++
	changed := map[string]T{}
	for key, r := range c.records {
		if r.savedIn > 0 {
			changed[key] = r.value
		}
	}
	return changed, c.err
}

// Saved frees the memory of what Changed last returned, except for the records that have changed again.
func (c *Cache[T]) Saved() {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.records, func(_ string, r record[T]) bool { return r.savedIn <= c.generation })
}
