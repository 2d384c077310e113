package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"freshet/crawl/fetch"
	"freshet/crawl/internal/pace"
	"freshet/crawl/internal/scope"
	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// The limits on what one page may load, from the cache or not.
const (
	maxResources    = 300
	maxResourceSize = 16 << 20
	maxTotalBytes   = 64 << 20
	// maxMissing is how many of the failures are reported.
	maxMissing = 16
	// maxParallel is how many of a page's requests wait in the fetcher, beside those of other pages.
	maxParallel = 6
)

// resource is a script, a style or data that a page asks for.
type resource struct {
	// url is in normal form.
	url    string
	header http.Header
	kind   kind
}

type kind int

const (
	data kind = iota
	script
	style
)

// loader gets the resources of one page, each at most once. It is safe for concurrent use.
type loader struct {
	page Page
	// public says that the page came from a public address, so it may ask for no private one.
	public bool
	cache  *cache
	ctx    context.Context
	cancel context.CancelCauseFunc
	turns  chan struct{}
	active sync.WaitGroup

	mu      sync.Mutex
	loads   map[cacheKey]*load
	bytes   int
	missing []Missing
}

// load is the getting of one resource. It has no status if that has failed.
type load struct {
	done     chan struct{}
	response fetch.Response
}

func newLoader(ctx context.Context, p Page, document fetch.Response, c *cache) *loader {
	l := &loader{page: p, public: !guard.Private(document.Address), cache: c, turns: make(chan struct{}, maxParallel), loads: map[cacheKey]*load{}}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	return l
}

// start begins to load a resource, unless that has begun already. It returns nil for one too many.
func (l *loader) start(r resource) *load {
	key := l.keyOf(r)
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.loads[key]; known != nil {
		return known
	}
	if len(l.loads) == maxResources {
		l.noteLocked(Missing{URL: r.url, Cause: i18n.New("render.many_requests", "limit", maxResources)})
		return nil
	}
	begun := &load{done: make(chan struct{})}
	l.loads[key] = begun
	l.active.Go(func() {
		defer close(begun.done)
		begun.response = l.get(r, key)
	})
	return begun
}

func (l *loader) keyOf(r resource) cacheKey {
	header := r.header.Clone()
	header.Del("Cookie") // each page starts with none, so all are the same visitor
	header.Del("Referer")
	return cacheKey{source: l.page.Source, url: r.url, variant: fmt.Sprint(weburl.Origin(l.page.URL), l.public, header)}
}

func (l *loader) get(r resource, key cacheKey) fetch.Response {
	response, known := l.cache.get(key, l.page.Since, r.kind != data)
	if !known {
		asked := l.cache.now()
		var err error
		if response, err = l.fetch(r); err != nil {
			l.noteError(r, err)
			return fetch.Response{}
		}
		if lasting := response.Status < http.StatusBadRequest || isAbsent(response.Status); lasting && len(response.Body) <= maxResourceSize {
			l.cache.put(key, response, asked)
		}
	}
	if !l.charge(len(response.Body)) {
		l.note(r, Missing{Cause: i18n.New("render.much_data", "each", maxResourceSize>>20, "all", maxTotalBytes>>20)})
		return fetch.Response{}
	}
	if status := response.Status; status >= http.StatusBadRequest {
		l.note(r, Missing{
			Cause: i18n.New("fetch.answers", "status", response.StatusLine()), Absent: r.kind == data && isAbsent(status),
			Passing: status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || (r.kind == script && isAbsent(status)),
		})
	}
	return response
}

func isAbsent(status int) bool { return status == http.StatusNotFound || status == http.StatusGone }

// fetch follows no redirect. The browser does, and needs to see each hop to apply its rules on origins.
func (l *loader) fetch(r resource) (fetch.Response, error) {
	select {
	case l.turns <- struct{}{}:
		defer func() { <-l.turns }()
	case <-l.ctx.Done():
		return fetch.Response{}, l.ctx.Err()
	}
	request := l.page.Request
	request.URL, request.Header, request.PublicOnly = r.url, r.header, l.public
	request.ETag, request.LastModified, request.Lease, request.Accept = "", "", nil, isResource
	if weburl.Origin(r.url) != weburl.Origin(l.page.URL) { // a feed may list a stranger's page, whose scripts must not act as the source
		request.Session = nil
	}
	return l.page.Fetcher.Follow(l.ctx, request, func(fetch.Response) bool { return false })
}

// isResource keeps scripts from fetching pictures and media, and streams of events, which never end.
func isResource(contentType string) bool {
	return fetch.MayBeDocument(contentType) && !strings.HasPrefix(contentType, "text/event-stream")
}

// charge reports whether the page has room for a body.
func (l *loader) charge(bytes int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if bytes > maxResourceSize || l.bytes+bytes > maxTotalBytes {
		return false
	}
	l.bytes += bytes
	return true
}

// noteError ends the page at an error that is not about the resource or its host, and at a long pause of the page's own host.
func (l *loader) noteError(r resource, err error) {
	missing := Missing{Cause: i18n.FromError(err)}
	var refused *guard.RefusedError
	var failed *fetch.FailedError
	var paused *pace.PausedError
	switch {
	case errors.As(err, &refused) && l.public:
		missing.Cause = i18n.New("render.private")
	case refused != nil:
		missing.Cause = fetch.ExplainRefusal(refused)
	case errors.As(err, &failed):
		missing.Passing = !failed.Refused
	case errors.As(err, new(*fetch.UnreachableError)), errors.As(err, &paused) && paused.Host != weburl.Host(l.page.URL):
		missing.Passing = true
	case errors.Is(err, fetch.ErrNoContact):
		missing.Cause = fetch.NoContactAdvice
	case !errors.As(err, new(*fetch.ForbiddenError)):
		l.cancel(err)
		return
	}
	l.note(r, missing)
}

// note leaves out styles, since the text does not depend on them.
func (l *loader) note(r resource, m Missing) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if m.URL = r.url; r.kind != style {
		l.noteLocked(m)
	}
}

// noteLocked keeps the most telling failures: those on the page's own site first, and absent data last, as pages often probe for it.
func (l *loader) noteLocked(m Missing) {
	// A query is often new at each visit, and may hold a token.
	m.URL, _, _ = strings.Cut(m.URL, "?")
	if slices.ContainsFunc(l.missing, func(known Missing) bool { return known.URL == m.URL }) {
		return
	}
	rank := func(m Missing) int {
		switch {
		case m.Absent:
			return 2
		case !scope.SameSite(l.page.URL, m.URL):
			return 1
		}
		return 0
	}
	l.missing = append(l.missing, m)
	slices.SortFunc(l.missing, func(a, b Missing) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a.URL, b.URL)) })
	l.missing = l.missing[:min(len(l.missing), maxMissing)]
}

func (l *loader) report() []Missing {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.missing)
}

// wait returns when every load that has begun is done.
func (l *loader) wait() { l.active.Wait() }

func (l *loader) close() {
	l.cancel(nil)
	l.wait()
}
