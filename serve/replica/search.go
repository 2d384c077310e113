package replica

import (
	"context"
	"sync"
	"time"

	"freshet/index"
)

// maxShut is how long a search waits for the gate.
const maxShut = 10 * time.Second

// gate holds searches while a state is being applied. The zero value is open.
type gate struct {
	mu sync.Mutex
	// opened is nil while it is open, and times counts how often it has been shut.
	opened chan struct{}
	times  int
}

// shut is for one goroutine, whose calls may be nested.
func (g *gate) shut() (open func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.opened != nil {
		return func() {}
	}
	g.opened, g.times = make(chan struct{}), g.times+1
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		close(g.opened)
		g.opened = nil
	}
}

func (g *gate) look() (times int, opened <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.times, g.opened
}

// pass waits until the gate is open, and returns how often it has been shut.
func (g *gate) pass(ctx context.Context) (int, error) {
	times, opened := g.look()
	if opened == nil {
		return times, nil
	}
	select {
	case <-opened:
		return times, nil
	case <-time.After(maxShut):
		return 0, &Unavailable{Kind: ErrCatchingUp}
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// answer asks again if the gate was shut meanwhile, since the request may have met newer pages than its rights know of.
func answer[T any](ctx context.Context, f *Follower, ask func() (T, error)) (none T, err error) {
	for {
		before, err := f.gate.pass(ctx)
		if err == nil {
			err = f.Ready()
		}
		if err != nil {
			return none, err
		}
		found, err := ask()
		if after, _ := f.gate.look(); after == before {
			return found, err
		}
	}
}

// Ready returns an *Unavailable if the replica must not answer searches now.
func (f *Follower) Ready() error {
	if closed, _ := f.standing(); closed != nil {
		return closed
	}
	return nil
}

// Healthy returns an *Unavailable unless the replica is ready and has caught up. Then it is as in serve.Server.
func (f *Follower) Healthy(ctx context.Context) error {
	if _, err := f.gate.pass(ctx); err != nil {
		return err
	}
	if _, unhealthy := f.standing(); unhealthy != nil {
		return unhealthy
	}
	return f.versions.server.Healthy(ctx)
}

// Search is as in serve.Server, like the methods below.
func (f *Follower) Search(ctx context.Context, request index.Request) (index.Result, error) {
	return answer(ctx, f, func() (index.Result, error) { return f.versions.server.Search(ctx, request) })
}

// Suggest completes what a visitor has typed.
func (f *Follower) Suggest(ctx context.Context, typed, filter string, limit int) ([]string, error) {
	return answer(ctx, f, func() ([]string, error) { return f.versions.server.Suggest(ctx, typed, filter, limit) })
}

// Summary says what a search can find now.
func (f *Follower) Summary(ctx context.Context, most int) (index.Summary, error) {
	return answer(ctx, f, func() (index.Summary, error) { return f.versions.server.Summary(ctx, most) })
}

// Counts gives, for each value of a filter, the total of a search for that value alone.
func (f *Follower) Counts(ctx context.Context) (index.Counts, error) {
	return answer(ctx, f, func() (index.Counts, error) { return f.versions.server.Counts(ctx) })
}

// Text returns that of a page, or of the section that link leads to.
func (f *Follower) Text(ctx context.Context, url, link string) (*index.Text, error) {
	return answer(ctx, f, func() (*index.Text, error) { return f.versions.server.Text(ctx, url, link) })
}

// Holds returns the revision of the page at url, if a search can find it now.
func (f *Follower) Holds(ctx context.Context, url string) (revision uint64, ok bool, err error) {
	ok, err = answer(ctx, f, func() (held bool, err error) {
		revision, held, err = f.versions.server.Holds(ctx, url)
		return held, err
	})
	return revision, ok, err
}
