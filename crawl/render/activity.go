package render

import (
	"context"
	"sync"
)

// activity counts a page's requests. It is safe for concurrent use.
type activity struct {
	mu sync.Mutex
	// begun counts them all, open those that are not answered yet, and fetching those of them that wait for the fetcher.
	begun, open, fetching int
	// quiet is closed when open falls to zero.
	quiet chan struct{}
}

// begin returns how many requests there have been.
func (a *activity) begin() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.open++; a.open == 1 {
		a.quiet = make(chan struct{})
	}
	a.begun++
	return a.begun
}

func (a *activity) end() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.open--; a.open == 0 {
		close(a.quiet)
	}
}

// await counts a request as fetching until it is done.
func (a *activity) await(ctx context.Context, done <-chan struct{}) {
	a.mu.Lock()
	a.fetching++
	a.mu.Unlock()
	select {
	case <-done:
	case <-ctx.Done():
	}
	a.mu.Lock()
	a.fetching--
	a.mu.Unlock()
}

func (a *activity) counts() (begun, open, fetching int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.begun, a.open, a.fetching
}

// awaitQuiet returns when every request has been answered, or ctx has ended.
func (a *activity) awaitQuiet(ctx context.Context) {
	a.mu.Lock()
	quiet := a.quiet
	a.mu.Unlock()
	if quiet != nil {
		select {
		case <-quiet:
		case <-ctx.Done():
		}
	}
}
