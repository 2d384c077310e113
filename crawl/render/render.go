// Package render runs a page's scripts in a browser, and returns the HTML that a visitor would see.
//
// The browser has no network. Each request that a page makes is either refused here or given to the fetcher.
// A browser renders one page at a time, so a page that passes a limit is ended by killing its browser.
package render

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

const (
	// maxYields is how often a page that waits for slow requests gives its browser to another page and starts again.
	// Without a limit, a page that asks for new URLs at each start would never end.
	maxYields = 4
	// A page that sends the browser elsewhere is a redirect if it shows fewer characters than this.
	minContent = 200
)

// Renderer renders pages. It is safe for concurrent use. Its browsers start when they are needed, and end when idle.
type Renderer struct {
	limits config.Render
	pool   *pool
	cache  *cache
}

// New returns a renderer. It starts nothing.
func New(cfg config.Render, now func() time.Time) *Renderer {
	return &Renderer{limits: cfg, pool: newPool(cfg), cache: newCache(now)}
}

// Close ends the idle browsers. Call it after the last Render has returned.
func (r *Renderer) Close() { r.pool.closeIdle() }

// Scope says which earlier responses may answer a page's requests.
type Scope struct {
	// Source is the URL of the page's source. Sources share no responses.
	Source string
	// Since is when the page fell due. Anything fetched before then may be out of date.
	Since time.Time
}

// Page is a page to render.
type Page struct {
	// URL may have a route.
	URL string
	Scope
	Fetcher *fetch.Fetcher
	// Request is the pattern for every request that the page makes.
	Request fetch.Request
}

// Rendered is a page once its content has settled.
type Rendered struct {
	// Header and HTML stand in for those of the page's response.
	Header http.Header
	HTML   []byte
	// Moved is the page that a script has led to, if any. Left says that HTML is not that page's, and shows next to nothing.
	Moved string
	Left  bool
	// Missing is what the page asked for and did not get, the most telling first.
	Missing []Missing

	// anchorStart goes before the id of each section, on a page whose fragment is taken by routes.
	anchorStart string
}

// Missing is a script or data that a page did not get.
type Missing struct {
	URL   string
	Cause i18n.Message
	// Absent marks data that its server says is not there. Passing marks a failure that may soon be over.
	Absent, Passing bool
}

// Explain says what is missing and why.
func (m Missing) Explain() i18n.Message {
	return i18n.New("render.missing", "url", m.URL, "cause", m.Cause)
}

// FailedError means that a page could not be rendered.
type FailedError struct {
	Cause i18n.Message
	// NoBrowser says that the page is not at fault: no browser could be started.
	NoBrowser bool
}

func (e *FailedError) Error() string { return e.Cause.String() }

// Message implements i18n.Error.
func (e *FailedError) Message() i18n.Message { return e.Cause }

var scriptTag = regexp.MustCompile(`(?i)<script[\s>]`)

// Needed reports whether a response is a web page with a script. A browser would add nothing to any other.
func Needed(response fetch.Response) bool {
	contentType := strings.ToLower(response.Header.Get("Content-Type"))
	if contentType == "" {
		contentType = http.DetectContentType(response.Body)
	}
	return response.Status/100 == 2 && strings.Contains(contentType, "html") &&
		(bytes.Contains(response.Body, []byte("<script")) || scriptTag.Match(response.Body))
}

// Shell returns the response that was kept for another route of the same document, if that is recent enough.
func (r *Renderer) Shell(url string, scope Scope) (fetch.Response, bool) {
	return r.cache.get(shellKey(url, scope), scope.Since, false)
}

// KeepShell keeps the response to a page, which was asked for at the time given, for the other routes of its document.
func (r *Renderer) KeepShell(url string, scope Scope, response fetch.Response, asked time.Time) {
	response.Paused, response.Failing = nil, false // they are true only of this moment
	r.cache.put(shellKey(url, scope), response, asked)
}

func shellKey(url string, scope Scope) cacheKey {
	return cacheKey{source: scope.Source, url: weburl.WithoutRoute(url)}
}

// Render runs the page whose HTML is in document. Its error is a *FailedError, or else one of ctx or the fetcher that stops any visit.
func (r *Renderer) Render(ctx context.Context, p Page, document fetch.Response) (Rendered, error) {
	requests := newLoader(ctx, p, document, r.cache)
	defer requests.close()
	o := owner{p.Source, weburl.Origin(p.URL)}
	for yields := 0; ; yields++ {
		browser, err := r.pool.take(ctx, o)
		if err != nil {
			return Rendered{}, err
		}
		a := &attempt{browser: browser, owner: o, limits: r.limits, url: p.URL, document: document, loader: requests}
		a.shouldYield = func() bool { return yields < maxYields && r.pool.contended() }
		rendered, err := a.render(ctx)
		r.pool.give(browser, a.sound)
		if !errors.Is(err, errYield) {
			return rendered, err
		}
		requests.wait()
	}
}

// LinkSections makes the anchors of the document that was read from r.HTML lead to its sections.
func (r Rendered) LinkSections(doc *extract.Document) {
	for i, s := range doc.Sections {
		if anchor := r.anchorStart + s.Anchor; s.Anchor != "" && len(anchor) <= page.MaxAnchorBytes {
			doc.Sections[i].Anchor = anchor
		}
	}
}
