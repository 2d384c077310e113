package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"time"

	"freshet/index"
	"freshet/internal/memnet"
	"freshet/transparency"
	"freshet/web"
)

// truth is what the world's own servers saw in one month.
type truth struct {
	requests, own, notModified, tooMany, bytes int
	deleted, forbidden                         map[string]bool
	checks, succeeded, queries                 int
}

// world is three sites and the way from the watchers to us, all in memory, so that a fake clock runs through it.
type world struct {
	web.Searcher
	*memnet.Listener
	zone *time.Location

	mu     sync.Mutex
	months map[transparency.Month]*truth
	// states has what a page answers in place of its text.
	states map[string]int
	served map[string]bool
	// service is nil while we are down.
	service  http.Handler
	reporter *transparency.Reporter
}

const (
	pagesPerSite = 6
	noIndex      = -1
)

var hosts = map[string]string{"alder.test": "11.0.0.1", "birch.test": "11.0.0.2", "10.0.0.3": "10.0.0.3"}

func (w *world) change(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *world) now() *truth {
	month := transparency.Month(time.Now().In(w.zone).Format("2006-01"))
	if w.months[month] == nil {
		w.months[month] = &truth{deleted: map[string]bool{}, forbidden: map[string]bool{}}
	}
	return w.months[month]
}

func (w *world) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	address, err := netip.ParseAddr(hosts[host])
	return []netip.Addr{address}, err
}

// ServeHTTP is the sites.
func (w *world) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	t, url := w.now(), "http://"+r.Host+r.URL.Path
	if t.requests++; r.Host == "10.0.0.3" {
		t.own++
	}
	body := fmt.Sprintf("<!doctype html><html lang=en><title>%[1]s</title><main><p>This page of the survey is about %[1]s, and what grows on the bank there.</p></main>", url)
	switch state := w.states[url]; {
	case r.URL.Path == "/robots.txt":
		body = "User-agent: *\nDisallow: /private\n"
	case state == http.StatusTooManyRequests:
		t.tooMany++
		delete(w.states, url)
		rw.Header().Set("Retry-After", "120")
		rw.WriteHeader(state)
		return
	case state == http.StatusGone:
		if w.served[url] {
			t.deleted[url], w.served[url] = true, false
		}
		rw.WriteHeader(state)
		return
	case state == noIndex:
		if w.served[url] {
			t.forbidden[url], w.served[url] = true, false
		}
		body += `<meta name="robots" content="noindex">`
	case r.URL.Path == "/":
		body += `<a href="/private">private</a>`
		for i := range pagesPerSite {
			body += fmt.Sprintf(`<a href="/%d">page</a>`, i)
		}
	case len(r.URL.Path) > 2:
		rw.WriteHeader(http.StatusNotFound)
		return
	default:
		w.served[url] = true
	}
	tag := fmt.Sprintf(`"%d"`, len(body))
	if rw.Header().Set("ETag", tag); r.Header.Get("If-None-Match") == tag {
		t.notModified++
		rw.WriteHeader(http.StatusNotModified)
		return
	}
	t.bytes += len(body)
	fmt.Fprint(rw, body)
}

// RoundTrip takes a watcher's or a visitor's request to the service, if that is up.
func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	var service http.Handler
	w.change(func() {
		service = w.service
		if r.UserAgent() == "FreshetWatch" && strings.HasSuffix(r.URL.Path, "/search") {
			if w.now().checks++; service != nil {
				w.now().succeeded++
			}
		}
	})
	if service == nil {
		return nil, errors.New("connection refused")
	}
	answer := httptest.NewRecorder()
	service.ServeHTTP(answer, r)
	return answer.Result(), nil
}

// Search stands in for the search process, which cannot share a fake clock.
func (w *world) Search(context.Context, index.Request) (index.Result, error) {
	w.change(func() { w.now().queries++; w.reporter.CountQuery() })
	return index.Result{Version: "v1"}, nil
}
