package transparency

import (
	"context"
	"sync"
	"time"
)

const (
	// A result is kept for cacheFactor times as long as it took to compute, so computing takes a twentieth of the time at most.
	cacheFactor = 19
	// A result that took less than minCachedCost, which is no more than a slow search, is not kept.
	minCachedCost = 100 * time.Millisecond
	// maxRefreshWait is how long a visitor waits for a new result when there is an older one to show.
	maxRefreshWait = time.Second
)

// cache shares one computation among all who ask.
type cache[T any] struct {
	mu sync.Mutex
	// reading is closed when the computation that is under way ends.
	reading chan struct{}
	value   T
	err     error
	expires time.Time
}

func (c *cache[T]) get(ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	c.mu.Lock()
	if c.reading == nil && !time.Now().Before(c.expires) {
		c.reading = make(chan struct{})
		go c.refresh(context.WithoutCancel(ctx), read) // otherwise a visitor could restart it over and over by hanging up
	}
	reading, hasOlder := c.reading, !c.expires.IsZero()
	c.mu.Unlock()

	if reading != nil {
		var timeout <-chan time.Time
		if hasOlder {
			timeout = time.After(maxRefreshWait)
		}
		select {
		case <-reading:
		case <-timeout:
		case <-ctx.Done():
			return *new(T), ctx.Err()
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.value, c.err
}

func (c *cache[T]) refresh(ctx context.Context, read func(context.Context) (T, error)) {
	start := time.Now()
	value, err := read(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.reading)
	c.value, c.err, c.reading, c.expires = value, err, nil, time.Now()
	if took := time.Since(start); took > minCachedCost {
		c.expires = c.expires.Add(cacheFactor * took)
	}
}
