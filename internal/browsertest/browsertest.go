// Package browsertest drives pages in a real Chromium for tests, which it skips where there is none.
package browsertest

import (
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// ScreenshotsVariable names the folder that Screenshot writes to.
const ScreenshotsVariable = "FRESHET_SCREENSHOTS"

// Audit is an expression for Eval that gives the page's faults of contrast, labels and width, as a []string.
//
//go:embed audit.js
var Audit string

// patience bounds each step. It is reached only by a failing test, so it allows for a very busy machine.
const patience = time.Minute

// A Screen is the size of a window, in CSS pixels.
type Screen struct {
	Name          string
	Width, Height int64
}

// The screens that pages are tested on.
var (
	Phone   = Screen{"phone", 375, 740}
	Desktop = Screen{"desktop", 1280, 800}
)

// Browser is one tab. Its methods end the test when they fail, and its selectors are CSS.
type Browser struct {
	t   testing.TB
	ctx context.Context

	mu               sync.Mutex
	requests, faults []string
}

// Start opens a light, desktop-sized tab in a browser of its own, which ends with the test.
func Start(t testing.TB) *Browser {
	t.Helper()
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(find(t)), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun, chromedp.NoDefaultBrowserCheck,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium refuses root otherwise
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
	}
	for _, off := range []string{"quic", "background-networking", "component-update", "sync", "extensions", "dev-shm-usage"} {
		options = append(options, chromedp.Flag("disable-"+off, true))
	}
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopBrowser)
	b := &Browser{t: t}
	ctx, closeTab := chromedp.NewContext(allocator, chromedp.WithListener(b.observe))
	t.Cleanup(closeTab)
	b.ctx = ctx
	// The browser lives as long as the context of its first action, so that one has no deadline.
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	b.Resize(Desktop)
	b.Emulate("screen", "light")
	return b
}

func find(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("browser tests are left out by -short")
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("chromium is not on PATH")
	return ""
}

func (b *Browser) observe(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" && e.Entry.Source != "network" {
			b.faults = append(b.faults, e.Entry.Text)
		}
	}
}

// Requests lists every URL that the tab has asked for.
func (b *Browser) Requests() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.requests)
}

// Faults lists the script errors and breaches of a content security policy so far.
func (b *Browser) Faults() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.faults)
}

func run[T any](b *Browser, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatalf("%s: %v", what, err)
	}
	return result
}

// Resize sets the size of the window.
func (b *Browser) Resize(s Screen) {
	b.t.Helper()
	run(b, "resize", chromedp.EmulateViewport(s.Width, s.Height, func(p *emulation.SetDeviceMetricsOverrideParams, _ *emulation.SetTouchEmulationEnabledParams) {
		p.Mobile = s.Width < 600
	}))
}

// Emulate sets the medium, "screen" or "print", and the colour scheme, "light" or "dark".
func (b *Browser) Emulate(medium, scheme string) {
	b.t.Helper()
	run(b, "emulate media", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Media: medium, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		return err
	}))
}

// DisableScripts stops the pages' own JavaScript. Eval still works.
func (b *Browser) DisableScripts() {
	b.t.Helper()
	run(b, "disable scripts", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
		return err
	}))
}

// Open loads a page.
func (b *Browser) Open(url string) {
	b.t.Helper()
	run(b, "open "+url, chromedp.Navigate(url))
}

// Wait returns once an element is visible.
func (b *Browser) Wait(selector string) {
	b.t.Helper()
	run(b, "wait for "+selector, chromedp.WaitVisible(chromedp.CSS(selector)))
}

// Click clicks an element, once it is visible.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	run(b, "click "+selector, chromedp.Click(chromedp.CSS(selector)))
}

// Press sends keys to whatever has the focus. Package kb of chromedp names the special ones.
func (b *Browser) Press(keys string) {
	b.t.Helper()
	run(b, "press keys", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		for _, key := range keys {
			events := kb.Encode(key)
			down, up := *events[0], *events[len(events)-1]
			down.Text = events[1].Text // sent apart, it would be typed even where the page cancels the key
			for _, event := range []input.DispatchKeyEventParams{down, up} {
				if _, err := chromedp.Call(ctx, input.DispatchKeyEvent, event); err != nil {
					return err
				}
			}
		}
		return nil
	}))
}

// PressWithControl sends a key while Ctrl is held.
func (b *Browser) PressWithControl(key string) {
	b.t.Helper()
	run(b, "press Ctrl-"+key, chromedp.KeyEvent(key, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
}

// Compose shows text as an input method does before it is confirmed. Paste confirms it.
func (b *Browser) Compose(text string) {
	b.t.Helper()
	run(b, "compose", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, input.ImeSetComposition, input.ImeSetCompositionParams{Text: text})
		return err
	}))
}

// Until returns once a JavaScript expression is true. It can look into shadow roots, which selectors cannot.
func (b *Browser) Until(expression string) {
	b.t.Helper()
	for start := time.Now(); !Eval[bool](b, "Boolean("+expression+")"); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > patience {
			b.t.Fatalf("waited in vain for %s", expression)
		}
	}
}

// Paste puts text into whatever has the focus. It takes one step, where Press takes two for each letter.
func (b *Browser) Paste(text string) {
	b.t.Helper()
	run(b, "paste", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: text})
		return err
	}))
}

// Upload chooses a file in a file input.
func (b *Browser) Upload(selector, path string) {
	b.t.Helper()
	run(b, "upload "+path, chromedp.SetUploadFiles(chromedp.CSS(selector), []string{path}))
}

// Follow clicks an element and waits for the page that it leads to.
func (b *Browser) Follow(selector string) {
	b.t.Helper()
	b.load("follow "+selector, chromedp.Click(chromedp.CSS(selector)))
}

// Submit presses Enter and waits for the page that it leads to.
func (b *Browser) Submit() {
	b.t.Helper()
	b.load("submit", chromedp.KeyEvent("\r"))
}

// Reload loads the page again, and sends its form again if it came from one.
func (b *Browser) Reload() {
	b.t.Helper()
	b.load("reload", chromedp.Reload())
}

// Back presses the browser's Back button. The page may come from a cache, with no response to wait for.
func (b *Browser) Back() {
	b.t.Helper()
	Eval[bool](b, "document.body.id = 'leaving', history.back(), true")
	b.Wait("body:not(#leaving)")
}

func (b *Browser) load(what string, action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, what, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.RunResponse(ctx, action)
		return err
	}))
}

// Texts returns the text of each element that matches now.
func (b *Browser) Texts(selector string) []string {
	b.t.Helper()
	return Eval[[]string](b, "[...document.querySelectorAll("+strconv.Quote(selector)+")].map(e => e.textContent.trim())")
}

// Eval returns the value of a JavaScript expression in the page.
func Eval[T any](b *Browser, expression string) T {
	b.t.Helper()
	return run(b, "evaluate", chromedp.Evaluate[T](expression))
}

// Screenshot saves the whole page as NAME.png, if ScreenshotsVariable names a folder.
func (b *Browser) Screenshot(name string) {
	b.t.Helper()
	dir := os.Getenv(ScreenshotsVariable)
	if dir == "" {
		return
	}
	png := run(b, "take a screenshot", chromedp.FullScreenshot(100))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		b.t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, name+".png"), png, 0o644); err != nil {
		b.t.Fatal(err)
	}
}
