package render

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/cdp"
	intercept "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/page"

	"freshet/crawl/fetch"
	"freshet/internal/config"
	"freshet/internal/i18n"
)

const (
	// watchEvery is how often a page's time and memory are measured.
	watchEvery = 100 * time.Millisecond
	// yieldAfter is how long a page keeps its browser while it waits for the fetcher and another page waits for a browser.
	yieldAfter = 5 * time.Second
	closeTime  = 5 * time.Second
)

var (
	errYield   = errors.New("another page needs the browser")
	errCrashed = &FailedError{Cause: i18n.New("render.crashed")}
)

// attempt is one try at rendering a page.
type attempt struct {
	browser     *pooled
	limits      config.Render
	owner       owner
	url         string
	document    fetch.Response
	loader      *loader
	shouldYield func() bool

	tab      *tab
	activity activity
	handlers sync.WaitGroup
	sending  chan struct{}
	// end stops the attempt, and says why.
	end context.CancelCauseFunc
	// over says that the page has been read, and sound that nothing of it is left in the browser.
	over  atomic.Bool
	sound bool

	mu        sync.Mutex
	loads     int
	leavesFor string
}

// render leaves the tab empty for the next page, and sets a.sound, unless the page has failed.
func (a *attempt) render(visit context.Context) (Rendered, error) {
	var ctx context.Context
	ctx, a.end = context.WithCancelCause(a.loader.ctx)
	a.sending = make(chan struct{}, 2)
	a.handlers.Go(func() { a.watch(ctx) })
	rendered, err := a.read(ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if err != nil {
		err = errCrashed
	} else {
		a.empty(ctx)
	}
	a.end(nil)
	a.handlers.Wait()
	if visit.Err() != nil {
		err = visit.Err()
	}
	return rendered, err
}

func (a *attempt) read(ctx context.Context) (_ Rendered, err error) {
	if a.tab, err = a.browser.tabFor(ctx, a.owner); err != nil {
		return Rendered{}, err
	}
	on(ctx, a, a.browser, intercept.RequestPaused, func(paused intercept.EventRequestPaused) { a.handle(ctx, paused) })
	on(ctx, a, a.tab, inspector.TargetCrashed, func(inspector.EventTargetCrashed) { a.end(errCrashed) })
	on(ctx, a, a.tab, page.JavascriptDialogOpening, func(dialog page.EventJavascriptDialogOpening) {
		answer := page.HandleJavaScriptDialogParams{Accept: dialog.Type == page.DialogTypeBeforeunload}
		_, _ = cdp.Call(ctx, a.tab, page.HandleJavaScriptDialog, answer) // it may have closed
	})
	if _, err := cdp.Call(ctx, a.tab, page.Navigate, page.NavigateParams{URL: a.url}); err != nil {
		return Rendered{}, err
	}
	if err := a.settle(ctx); err != nil {
		return Rendered{}, err
	}
	return a.snapshot(ctx)
}

// empty refuses what the page asks for as it goes.
func (a *attempt) empty(ctx context.Context) {
	a.over.Store(true)
	ctx, cancel := context.WithTimeout(ctx, closeTime)
	defer cancel()
	a.sound = a.tab.empty(ctx) == nil
}

// on handles the events of one kind until the attempt ends. If it cannot keep up with them, it ends the attempt.
func on[E any](ctx context.Context, a *attempt, s cdp.Session, kind cdp.Event[E], handle func(E)) {
	events := cdp.Events(ctx, s, kind)
	a.handlers.Go(func() {
		for event, err := range events {
			if err != nil {
				break
			}
			handle(event)
		}
		a.end(errCrashed)
	})
}

// watch ends the attempt at a limit. The time in which the page waits for the fetcher does not count.
func (a *attempt) watch(ctx context.Context) {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	var running, waiting time.Duration
	for last := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-a.browser.Lost():
			a.end(errCrashed)
			return
		case now := <-ticker.C:
			if _, _, fetching := a.activity.counts(); fetching > 0 {
				waiting += now.Sub(last)
			} else {
				running += now.Sub(last)
			}
			last = now
		}
		switch {
		case a.browser.Memory() > a.limits.Memory.Bytes:
			a.end(&FailedError{Cause: i18n.New("render.much_memory", "limit", a.limits.Memory.Bytes>>20)})
		case running > a.limits.Timeout.Duration:
			a.end(&FailedError{Cause: i18n.New("render.slow", "limit", a.limits.Timeout.String())})
		case waiting > yieldAfter && a.shouldYield():
			a.end(errYield)
		}
	}
}
