package render

import (
	"context"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	intercept "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"

	"freshet/crawl/render/internal/chromium"
)

const (
	// The page is shown tall, so that what it loads on coming into view is loaded. The window that is drawn is small, to save time.
	pageWidth, pageHeight     = 1280, 4000
	windowWidth, windowHeight = 500, 300
	// maxTabPages is how many pages one tab shows. Its clock gets some seconds ahead with each.
	maxTabPages = 50
)

// owner is whose pages a tab shows.
type owner struct{ source, origin string }

// tab is a window with a profile of its own, which lives in memory only. Opening one costs more than most pages do,
// so it is emptied and used again for the next page of its owner.
type tab struct {
	chromium.Session
	owner   owner
	profile cdp.BrowserContextID
	frame   cdp.FrameID
	pages   int
}

// commands sends commands whose results do not matter, and keeps the first error.
type commands struct {
	ctx context.Context
	err error
}

func send[P, R any](c *commands, to cdp.Session, command cdp.Command[P, R], params P) (result R) {
	if c.err == nil {
		result, c.err = cdp.Call(c.ctx, to, command, params)
	}
	return result
}

// tabFor returns the browser's tab, after replacing one of another owner.
func (b *pooled) tabFor(ctx context.Context, o owner) (*tab, error) {
	if b.tab != nil && b.tab.owner == o && b.tab.pages < maxTabPages {
		return b.tab, nil
	}
	c := &commands{ctx: ctx}
	if b.tab != nil {
		send(c, b, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: b.tab.profile})
	}
	profile := send(c, b, target.CreateBrowserContext, target.CreateBrowserContextParams{}).BrowserContextID
	send(c, b, intercept.Enable, intercept.EnableParams{}) // for the whole browser, so that it covers workers too
	send(c, b, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: profile})
	id := send(c, b, target.CreateTarget, target.CreateTargetParams{
		URL: "about:blank", BrowserContextID: profile, NewWindow: new(true), Width: windowWidth, Height: windowHeight,
	}).TargetID
	session := send(c, b, target.AttachToTarget, target.AttachToTargetParams{TargetID: id, Flatten: new(true)}).SessionID
	t := &tab{Session: b.Attached(session), owner: o, profile: profile, frame: cdp.FrameID(id)}
	send(c, t, page.Enable, page.EnableParams{})
	send(c, t, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: pageWidth, Height: pageHeight, DontSetVisibleSize: new(true)})
	// We decide how long a response is good for.
	send(c, t, network.Enable, network.EnableParams{MaxTotalBufferSize: new(int64(1)), MaxResourceBufferSize: new(int64(1)), MaxPostDataSize: new(int64(1))})
	send(c, t, network.SetCacheDisabled, network.SetCacheDisabledParams{CacheDisabled: true})
	b.tab = t
	return t, c.err
}

// empty ends the tab's page with its workers, and deletes what it has stored, so that no page depends on the one before.
func (t *tab) empty(ctx context.Context) error {
	t.pages++
	c := &commands{ctx: ctx}
	send(c, t, runtime.Evaluate, runtime.EvaluateParams{Expression: `name = ""; sessionStorage.clear()`})
	loaded := cdp.Events(ctx, t, page.FrameNavigated)
	send(c, t, page.Navigate, page.NavigateParams{URL: "about:blank"})
	for event, err := range loaded {
		if err != nil || c.err != nil || event.Frame.ID == t.frame {
			break
		}
	}
	send(c, t, storage.ClearDataForOrigin, storage.ClearDataForOriginParams{Origin: t.owner.origin, StorageTypes: "local_storage,indexeddb,cache_storage,file_systems"})
	send(c, t, network.ClearBrowserCookies, cdp.Empty{})
	return c.err
}
