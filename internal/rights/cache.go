package rights

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Cache keeps what has been worked out for the visitors from whom the same is hidden. The zero value is ready for concurrent use.
type Cache[T any] struct {
	mu     sync.Mutex
	recent *simplelru.LRU[Key, func() T]
}

// cacheSize is how many different sets of rights can be in use before some must be worked out again.
const cacheSize = 128

// Get calls compute unless it has its answer. h must not be nil.
func (c *Cache[T]) Get(h *Hidden, compute func() T) T {
	c.mu.Lock()
	if c.recent == nil {
		c.recent, _ = simplelru.NewLRU[Key, func() T](cacheSize, nil) // it fails only without a size
	}
	value, ok := c.recent.Get(h.Key)
	if !ok {
		value = sync.OnceValue(compute)
		c.recent.Add(h.Key, value)
	}
	c.mu.Unlock()
	return value()
}
