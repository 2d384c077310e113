package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"freshet/internal/config"
)

// timedGate is a queue of two turns under the default rate limit, before searches that take a given time.
type timedGate struct {
	*searchQueue
	mu    sync.Mutex
	spent map[string]time.Duration
}

func newTimedGate() *timedGate {
	settings := config.Default().Web
	settings.MaxSearches = 2
	return &timedGate{searchQueue: newSearchQueue(settings, nil), spent: map[string]time.Duration{}}
}

func (g *timedGate) search(visitor, path string, takes time.Duration) (status, retryAfter int) {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
	r.RemoteAddr = visitor + ":1"
	err := g.serve(route{Path: path, Handle: func(http.ResponseWriter, *http.Request) error {
		time.Sleep(takes)
		g.mu.Lock()
		defer g.mu.Unlock()
		g.spent[visitor] += takes
		return nil
	}}, w, r)
	if err == nil {
		return http.StatusOK, 0
	}
	retryAfter, _ = strconv.Atoi(w.Header().Get("Retry-After"))
	refusal, _ := errors.AsType[*problem](err)
	return refusal.Status, retryAfter
}

func TestACostlyVisitorKeepsNobodyElseWaiting(t *testing.T) {
	const costly, length = "192.0.2.1", 2 * time.Minute
	for path := range searchRoutes {
		for _, c := range []struct{ every, takes time.Duration }{
			{time.Second, 10 * time.Second}, {time.Second / 8, 600 * time.Millisecond}, {time.Second / 100, time.Second},
		} {
			synctest.Test(t, func(t *testing.T) {
				g := newTimedGate()
				var all sync.WaitGroup
				all.Go(func() {
					for range length / c.every {
						all.Go(func() {
							if status, wait := g.search(costly, path, c.takes); status != http.StatusOK && (status != http.StatusTooManyRequests || wait < 1) {
								t.Errorf("%s, %v: the costly visitor gets %d, and is to wait %d s", path, c, status, wait)
							}
						})
						time.Sleep(c.every)
					}
				})
				for start, i := time.Now(), 0; time.Since(start) < length; i++ {
					asked := time.Now()
					if status, _ := g.search(fmt.Sprint("198.51.100.", i%20), "/search", time.Second/10); status != http.StatusOK || time.Since(asked) > time.Second/10 {
						t.Errorf("%s, %v: another visitor gets %d after %s", path, c, status, time.Since(asked))
						break
					}
				}
				all.Wait()
				// Their share, the burst, and the search that ran into debt.
				if spent := g.spent[costly]; spent < length/2 || spent > (length+maxWait)/2+5*time.Second+c.takes || len(g.shares.queues) > 0 {
					t.Errorf("%s, %v: the costly visitor searched for %s, and %d lines are left", path, c, spent, len(g.shares.queues))
				}
			})
		}
	}
}

func TestADebtEndsWhenTheVisitorWasTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newTimedGate()
		g.search("192.0.2.1", "/search", 10*time.Second)
		status, wait := g.search("192.0.2.1", "/search", 0)
		time.Sleep(time.Duration(wait) * time.Second)
		if later, _ := g.search("192.0.2.1", "/search", 0); status != http.StatusTooManyRequests || wait != 10 || later != http.StatusOK {
			t.Errorf("%d and a wait of %d s, then %d", status, wait, later)
		}
	})
}

func TestABurstOfCheapSearchesIsAnsweredInTurnWithOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newTimedGate()
		statuses := make([]int, 100)
		var all sync.WaitGroup
		for i := range statuses {
			all.Go(func() { statuses[i], _ = g.search(fmt.Sprint("192.0.2.", i%4), "/search", 10*time.Millisecond) })
		}
		synctest.Wait()
		asked := time.Now()
		g.search("198.51.100.1", "/search", 0)
		waited := time.Since(asked)
		if all.Wait(); waited > 20*time.Millisecond || slices.Max(statuses) != http.StatusOK {
			t.Errorf("a newcomer waited %s, and the burst got %v", waited, statuses)
		}
	})
}
