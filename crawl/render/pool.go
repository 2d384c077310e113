package render

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"freshet/crawl/render/internal/chromium"
	"freshet/internal/config"
	"freshet/internal/i18n"
)

const (
	idleTime = 30 * time.Second
	// maxPages is how many pages one browser renders. Its memory grows slowly, and counts against each page's limit.
	maxPages = 500
)

// pool lends browsers, each to one page at a time.
type pool struct {
	program string
	turns   *semaphore.Weighted
	waiting atomic.Int32

	mu   sync.Mutex
	idle []*pooled // the latest first
}

type pooled struct {
	*chromium.Browser
	tab    *tab
	pages  int
	expiry *time.Timer
}

func newPool(cfg config.Render) *pool {
	return &pool{program: cfg.Browser, turns: semaphore.NewWeighted(int64(cfg.Browsers))}
}

// take waits for a turn, and starts a browser if none is idle.
func (p *pool) take(ctx context.Context, o owner) (*pooled, error) {
	p.waiting.Add(1)
	err := p.turns.Acquire(ctx, 1)
	if p.waiting.Add(-1); err != nil {
		return nil, err
	}
	for b := p.takeIdle(o); b != nil; b = p.takeIdle(o) {
		select {
		case <-b.Lost():
			b.Close()
		default:
			return b, nil
		}
	}
	browser, err := start(ctx, p.program)
	if err != nil {
		p.turns.Release(1)
		return nil, err
	}
	return &pooled{Browser: browser}, nil
}

// takeIdle prefers a browser that has a tab for the owner, and then the one that was used last, so that a spare one grows idle.
func (p *pool) takeIdle(o owner) *pooled {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	i := max(0, slices.IndexFunc(p.idle, func(b *pooled) bool { return b.tab.owner == o }))
	b := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	b.expiry.Stop()
	return b
}

// give ends a turn. The browser is killed unless it is sound.
func (p *pool) give(b *pooled, sound bool) {
	defer p.turns.Release(1)
	if b.pages++; !sound || b.pages >= maxPages {
		b.Close()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.Insert(p.idle, 0, b)
	b.expiry = time.AfterFunc(idleTime, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := slices.Index(p.idle, b); i >= 0 {
			p.idle = slices.Delete(p.idle, i, i+1)
			b.Close()
		}
	})
}

// contended reports whether a page waits for a browser.
func (p *pool) contended() bool { return p.waiting.Load() > 0 }

func (p *pool) closeIdle() {
	for b := p.takeIdle(owner{}); b != nil; b = p.takeIdle(owner{}) {
		b.Close()
	}
}

func find(program string) (string, error) {
	path, err := chromium.Find(program)
	switch {
	case errors.Is(err, chromium.ErrNotFound):
		return "", &FailedError{i18n.New("render.no_browser"), true}
	case err != nil:
		return "", &FailedError{i18n.New("render.bad_browser", "cause", err.Error()), true}
	}
	return path, nil
}

func start(ctx context.Context, program string) (*chromium.Browser, error) {
	path, err := find(program)
	if err != nil {
		return nil, err
	}
	browser, err := chromium.Start(ctx, path)
	switch {
	case err == nil:
		return browser, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, chromium.ErrNoSandbox):
		return nil, &FailedError{i18n.New("render.no_sandbox", "path", path), true}
	}
	return nil, &FailedError{i18n.New("render.cannot_start", "path", path, "cause", err.Error()), true}
}

// CheckInstalled says why no browser can be found, if none can.
func CheckInstalled(cfg config.Render) error {
	_, err := find(cfg.Browser)
	return err
}

// Try starts a browser and ends it again. It returns its name and version, and whether its sandbox was on.
func Try(ctx context.Context, cfg config.Render) (version string, sandboxed bool, err error) {
	browser, err := start(ctx, cfg.Browser)
	if err != nil {
		return "", false, err
	}
	defer browser.Close()
	return browser.Version, chromium.Sandboxed(), nil
}
