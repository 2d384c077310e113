package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"freshet/freshness/track"
	"freshet/index"
	"freshet/internal/config"
)

func TestABurstWaitsAndAFloodIsShed(t *testing.T) {
	for name, test := range map[string]struct {
		searches int
		each     time.Duration
		answered int
	}{
		"a burst":             {60, 100 * time.Millisecond, 60},
		"too many":            {1000, time.Millisecond, 2 + maxWaiting},
		"too slow for a line": {60, maxWait + time.Second, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			var shed atomic.Int64
			queue, results := newSearchQueue(config.Web{MaxSearches: 2}, func() { shed.Add(1) }), make(chan error)
			search := route{Path: "/search", Handle: func(http.ResponseWriter, *http.Request) error {
				time.Sleep(test.each)
				return nil
			}}
			ask := func() {
				results <- queue.serve(search, httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil))
			}
			for range test.searches {
				go ask()
				synctest.Wait()
			}
			answered := 0
			for range test.searches {
				if <-results == nil {
					answered++
				}
			}
			go ask()
			if afterwards := <-results; answered != test.answered || int(shed.Load()) != test.searches-answered || afterwards != nil {
				t.Errorf("%s: %d were answered, want %d, and %d shed; afterwards: %v", name, answered, test.answered, shed.Load(), afterwards)
			}
		})
	}
}

// stuck is a visitor who reads nothing until the test ends.
type stuck struct {
	*httptest.ResponseRecorder
	writing chan<- bool
	until   <-chan struct{}
}

func (s stuck) Write([]byte) (int, error) {
	s.writing <- true
	<-s.until
	return 0, http.ErrAbortHandler
}

func TestAVisitorWhoDoesNotReadHoldsNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue, writing := newSearchQueue(config.Web{MaxSearches: 1}, nil), make(chan bool, 2)
		search := route{Path: "/search", Handle: func(w http.ResponseWriter, _ *http.Request) error {
			return write(w, http.StatusOK, plainText, []byte("hits"))
		}}
		for range 2 {
			go func() {
				_ = queue.serve(search, stuck{httptest.NewRecorder(), writing, t.Context().Done()}, httptest.NewRequest(http.MethodGet, "/", nil))
			}()
		}
		if synctest.Wait(); len(writing) != 2 {
			t.Errorf("%d of 2 searches were answered", len(writing))
		}
	})
}

func TestOnlySearchesAreShed(t *testing.T) {
	s := &server{}
	for path := range searchRoutes {
		if !slices.ContainsFunc(s.routes(), func(r route) bool { return r.Path == path }) {
			t.Errorf("%s is no route", path)
		}
	}

	held := &heldSearcher{entered: make(chan bool), release: make(chan bool)}
	site := newSite(t, func(o *Options) {
		held.Searcher, o.Searcher, o.Config.Web.MaxSearches = o.Searcher, held, 1
	})
	go func() {
		defer close(held.entered)
		site.do(httptest.NewRequest(http.MethodGet, "/api/v1/search?q=otter", nil))
	}()
	<-held.entered
	impatient, giveUp := context.WithCancel(t.Context())
	giveUp()
	for _, path := range []string{"/search", "/", "/api/v1/search", "/api/v1/suggest", "/suggest", track.FeedPath} {
		w := site.do(httptest.NewRequestWithContext(impatient, http.MethodGet, path+"?q=otter", nil))
		if w.Code != http.StatusServiceUnavailable || w.Header().Get("Retry-After") == "" {
			t.Errorf("%s: %d, %v", path, w.Code, w.Header())
		}
	}
	site.get("/healthz", http.StatusOK)
	site.get("/status", http.StatusOK)
	close(held.release)
	<-held.entered
	site.get("/api/v1/suggest?q=otter", http.StatusOK)
}

// heldSearcher keeps its one search running until it is released.
type heldSearcher struct {
	Searcher
	entered, release chan bool
}

func (h *heldSearcher) Search(ctx context.Context, req index.Request) (index.Result, error) {
	h.entered <- true
	<-h.release
	return h.Searcher.Search(ctx, req)
}
