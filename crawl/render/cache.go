package render

import (
	"container/list"
	"sync"
	"time"

	"freshet/crawl/fetch"
)

const (
	cacheBytes = 64 << 20
	// maxAge is the longest that a response answers for its URL.
	maxAge = time.Hour
	// A script or style that claims to stay fresh this long has its version in its URL, and so outlives a change of its site.
	versionedLifetime = 7 * 24 * time.Hour
)

// cache keeps responses for the later pages of their source. It drops the least recently used. It is safe for concurrent use.
type cache struct {
	now func() time.Time

	mu      sync.Mutex
	entries map[cacheKey]*list.Element
	recent  list.List // of *cached, the latest first
	bytes   int
	sweep   *time.Timer
}

type cacheKey struct {
	source, url string
	// variant is all else that may change the response, or the right to have it.
	variant string
}

type cached struct {
	key      cacheKey
	response fetch.Response
	fetched  time.Time
	bytes    int
}

func newCache(now func() time.Time) *cache {
	return &cache{now: now, entries: map[cacheKey]*list.Element{}}
}

// get returns a response that was fetched since a time. Code is a script or a style, which may be older if it is versioned.
func (c *cache) get(key cacheKey, since time.Time, code bool) (fetch.Response, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, found := c.entries[key]
	if !found {
		return fetch.Response{}, false
	}
	e := element.Value.(*cached)
	versioned := code && e.response.Status/100 == 2 && e.response.Lifetime(e.fetched) >= versionedLifetime
	if c.now().Sub(e.fetched) > maxAge || (e.fetched.Before(since) && !versioned) {
		return fetch.Response{}, false
	}
	c.recent.MoveToFront(element)
	return e.response, true
}

// put keeps a response to a request that was begun at the time given.
func (c *cache) put(key cacheKey, response fetch.Response, fetched time.Time) {
	const overhead = 1 << 10
	e := &cached{key, response, fetched, overhead + len(key.url) + len(key.variant) + cap(response.Body)}
	for name, values := range response.Header {
		for _, value := range values {
			e.bytes += len(name) + len(value)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, found := c.entries[key]; found {
		c.remove(old)
	}
	c.entries[key], c.bytes = c.recent.PushFront(e), c.bytes+e.bytes
	for c.bytes > cacheBytes {
		c.remove(c.recent.Back())
	}
	if c.sweep == nil {
		c.sweep = time.AfterFunc(maxAge, c.clear)
	}
	c.sweep.Reset(maxAge)
}

func (c *cache) remove(element *list.Element) {
	e := c.recent.Remove(element).(*cached)
	delete(c.entries, e.key)
	c.bytes -= e.bytes
}

// clear frees the memory once every response is too old.
func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.recent.Len() > 0 {
		c.remove(c.recent.Back())
	}
}
