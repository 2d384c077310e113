package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/internal/datadir"
	"freshet/internal/journal"
)

// strictWeb is many strict sites.
type strictWeb struct {
	t     *testing.T
	sites []*strictSite
}

func newStrictWeb(t *testing.T, sites int) *strictWeb {
	w := &strictWeb{t: t}
	for n := range sites {
		w.sites = append(w.sites, newStrictSite(t, n, time.Duration(1+n%5)*time.Second))
	}
	return w
}

func (w *strictWeb) urls() (urls []string) {
	for _, s := range w.sites {
		urls = append(urls, s.url+"/")
	}
	return urls
}

// finish stops the sites growing, and returns how many pages they have.
func (w *strictWeb) finish() (pages int) {
	for _, s := range w.sites {
		pages += s.finish()
	}
	return pages
}

// awaitStored waits until the store has so many pages. If it never does, it says what became of each site's first missing page.
func (w *strictWeb) awaitStored(in *install, pages int) {
	w.t.Helper()
	stored := 0
	defer func() {
		if stored == pages {
			return
		}
		w.t.Logf("%d of %d pages are stored", stored, pages)
		exported := in.do("export")
		for _, s := range w.sites {
			for n := range s.finish() {
				if url := s.pageURL(n); !strings.Contains(exported, `"url":"`+url+`"`) {
					w.t.Log(in.try("inspect", url).stdout)
					break
				}
			}
		}
	}()
	eventually(w.t, "every page to be stored", func() bool {
		time.Sleep(time.Second)
		stored = in.status().StoredPages
		return stored == pages
	})
}

// holdRequests returns once each of some workers has a request on the wire. The sites answer when the function is called,
// with a 429 if retryAfter is set.
func (w *strictWeb) holdRequests(in *install, retryAfter time.Duration, workers ...string) (answer func()) {
	w.t.Helper()
	held := &trap{retryAfter: retryAfter, caught: make(chan string, len(w.sites)), open: make(chan struct{})}
	for _, s := range w.sites {
		s.arm(held)
	}
	var caught []string
	eventually(w.t, fmt.Sprint("requests from ", workers), func() bool {
		for len(held.caught) > 0 {
			caught = append(caught, <-held.caught)
		}
		from := map[string]string{}
		for _, r := range in.sentRequests() {
			from[r.URL] = r.Worker
		}
		return !slices.ContainsFunc(workers, func(name string) bool {
			return !slices.ContainsFunc(caught, func(url string) bool { return from[url] == name })
		})
	})
	for _, s := range w.sites {
		s.arm(nil)
	}
	return func() { close(held.open) }
}

// judge holds the sites' own logs against the rules, and against the journal.
func (w *strictWeb) judge(in *install) {
	journalled, by := map[string]int{}, map[string]int{}
	for _, r := range in.sentRequests() {
		journalled[r.URL]++
		by[r.Worker]++
	}
	requests := 0
	for _, s := range w.sites {
		log, violations := s.record()
		for _, violation := range violations {
			w.t.Error(violation)
		}
		for _, url := range log {
			if journalled[url]--; journalled[url] < 0 {
				w.t.Errorf("a request for %s is not in the journal", url)
			}
		}
		requests += len(log)
	}
	if by[""] > requests/2 {
		w.t.Errorf("the daemon made %d of %d requests itself", by[""], requests)
	}
	w.t.Logf("the sites got %d requests for %d pages; the journal has, by worker: %v", requests, w.finish(), by)
}

func (in *install) sentRequests() (sent []journal.Request) {
	_, err := journal.Since(filepath.Join(in.dir, datadir.Journal), journal.Cursor{}, func(r journal.Request, damage error) {
		if damage == nil && r.Kind == journal.Sent {
			sent = append(sent, r)
		}
	})
	if err != nil {
		in.t.Fatal(err)
	}
	return sent
}
