package render

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"freshet/crawl/render/internal/chromium"
	"freshet/internal/i18n"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// A page runs on a virtual clock, which jumps to its next timer and stands still while a request is open.
// So its timers cost no time, and its own timeouts do not expire during a polite pause.
const (
	// The clock is let run for firstStep, and then by nextStep until the text has stopped changing, or for maxSteps.
	firstStep, nextStep = 3 * time.Second, time.Second
	maxSteps            = 12
	// maxTasks is how many tasks may run before the clock is moved on, so that a page that is never idle still gets on.
	maxTasks = 1000
	// stallTime is how long the clock may stand with no request open. A response that the page never reads would hold it for ever.
	stallTime = 500 * time.Millisecond
	// blankWait is the real time that a page with next to no text gets at each step, for work that no timer shows, as a worker's.
	blankWait = 150 * time.Millisecond
	minText   = 20
	frameWait = time.Second

	maxHTML = 16 << 20
)

//go:embed page.js
var pageScript string

// progress is what tells a page that has settled from one that has not.
type progress struct {
	Text int    `json:"text"`
	Hash int64  `json:"hash"`
	URL  string `json:"url"`
	// Parsed says that the browser has read all the HTML, and Loading that the text is a short notice such as "Loading…".
	Parsed   bool `json:"parsed"`
	Loading  bool `json:"loading"`
	requests int
}

// settle returns when a step of the clock has brought no new text and no request. A page that changes for ever is taken as it stands.
func (a *attempt) settle(ctx context.Context) error {
	expired, stop := a.tab.Subscribe(emulation.VirtualTimeBudgetExpired.Method)
	defer stop()
	var last progress
	for steps, length := 0, firstStep; steps < maxSteps; length = nextStep {
		if err := a.advance(ctx, length, expired); err != nil {
			return err
		}
		a.activity.awaitQuiet(ctx)
		now, err := a.measure(ctx)
		if errors.As(err, new(*cdproto.Error)) || (err == nil && !now.Parsed) { // it is loading, perhaps for the second time
			continue
		} else if err != nil {
			return err
		}
		switch steps++; {
		case now != last:
			last = now
		case (now.Text >= minText && !now.Loading) || a.destination() != "":
			return nil
		default:
			if err := timeutil.Sleep(ctx, blankWait); err != nil {
				return err
			}
		}
	}
	return nil
}

// measure first lets a frame be drawn, since pages do work before each, and when something comes into view.
// None may come while the clock stands, if the page has nothing to draw yet.
func (a *attempt) measure(ctx context.Context) (progress, error) {
	drawing, cancel := context.WithTimeout(ctx, frameWait)
	defer cancel()
	now, err := evaluate[progress](drawing, a, "new Promise(requestAnimationFrame).then(measure)")
	if err != nil && drawing.Err() != nil {
		now, err = evaluate[progress](ctx, a, "measure()")
	}
	now.requests, _, _ = a.activity.counts()
	return now, err
}

// advance lets the page's clock run for a time.
func (a *attempt) advance(ctx context.Context, length time.Duration, expired <-chan jsonv2.Value) error {
	policy := emulation.SetVirtualTimePolicyParams{
		Policy: emulation.VirtualTimePolicyPauseIfNetworkFetchesPending, Budget: new(float64(length.Milliseconds())), MaxVirtualTimeTaskStarvationCount: maxTasks,
	}
	if _, err := cdp.Call(ctx, a.tab, emulation.SetVirtualTimePolicy, policy); err != nil {
		return err
	}
	ticker := time.NewTicker(stallTime)
	defer ticker.Stop()
	for quietSince := -1; ; {
		select {
		case <-expired:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
		}
		// A page that is only busy answers when it has done.
		if _, err := cdp.Call(ctx, a.tab, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"}); errors.Is(err, chromium.ErrLost) {
			return err
		}
		ticker.Reset(stallTime)
		switch begun, open, _ := a.activity.counts(); {
		case open > 0 || len(expired) > 0:
			quietSince = -1
		case begun != quietSince:
			quietSince = begun
		default:
			policy.Policy, policy.Budget = emulation.VirtualTimePolicyAdvance, nil
			if _, err := cdp.Call(ctx, a.tab, emulation.SetVirtualTimePolicy, policy); err != nil {
				return err
			}
		}
	}
}

func (a *attempt) destination() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.leavesFor
}

// snapshot returns the page as it stands.
func (a *attempt) snapshot(ctx context.Context) (Rendered, error) {
	// Only docsify is known to mean a heading by ?id=. To any other router that may be another page.
	flag, err := cdp.Call(ctx, a.tab, runtime.Evaluate, runtime.EvaluateParams{Expression: "'$docsify' in window"})
	if err != nil {
		return Rendered{}, err
	}
	docsify := string(flag.Result.Value) == "true"
	shot, err := evaluate[struct {
		HTML string `json:"html"`
		Text int    `json:"text"`
		URL  string `json:"url"`
	}](ctx, a, fmt.Sprintf("snapshot(%t, %d)", docsify, maxHTML))
	if err != nil {
		return Rendered{}, err
	}
	if shot.HTML == "" || len(shot.HTML) > maxHTML {
		a.end(&FailedError{Cause: i18n.New("fetch.too_large", "limit", maxHTML>>20)})
	}

	r := Rendered{Header: a.document.Header.Clone(), HTML: []byte(shot.HTML), anchorStart: anchorStart(shot.URL, docsify)}
	r.Header.Set("Content-Type", "text/html; charset=utf-8")
	shown, _ := weburl.Normalize(shot.URL)
	switch shown, next := weburl.WithRoute(shown, shot.URL), a.destination(); {
	case next != "" && shot.Text < minContent:
		r.Moved, r.Left = next, true
	case next != "":
		a.loader.note(resource{url: next}, Missing{Cause: i18n.New("render.leaves")})
	case withoutQueries(shown) != withoutQueries(a.url): // a router often adds parameters of its own
		r.Moved = shown
	}
	r.Missing = a.loader.report()
	return r, nil
}

func anchorStart(location string, docsify bool) string {
	_, fragment, _ := strings.Cut(location, "#")
	switch {
	case strings.HasPrefix(fragment, "/") && docsify:
		return "#/?id="
	case strings.HasPrefix(fragment, "/"):
		return "#/#"
	case strings.HasPrefix(fragment, "!"):
		return "#!/#"
	}
	return ""
}

func withoutQueries(url string) string {
	document, route, _ := strings.Cut(url, "#")
	document, _, _ = strings.Cut(document, "?")
	route, _, _ = strings.Cut(route, "?")
	return document + weburl.Route("#"+route)
}

// evaluate calls a function of page.js, in a world of its own where the page's scripts cannot change what it sees.
func evaluate[T any](ctx context.Context, a *attempt, call string) (value T, err error) {
	world, err := cdp.Call(ctx, a.tab, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: a.tab.frame, WorldName: "freshet"})
	if err != nil {
		return value, err
	}
	answer, err := cdp.Call(ctx, a.tab, runtime.Evaluate, runtime.EvaluateParams{
		Expression: "{" + pageScript + call + "}", ContextID: world.ExecutionContextID, ReturnByValue: new(true), AwaitPromise: new(true),
	})
	if err != nil {
		return value, err
	}
	if answer.ExceptionDetails != nil {
		return value, &chromedp.ExceptionError{ExceptionDetails: answer.ExceptionDetails}
	}
	return value, jsonv2.Unmarshal(answer.Result.Value, &value, chromedp.DefaultUnmarshalOptions)
}
