package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// replicaVisitor searches a replica without end. A search that fails, or finds a page that was gone, fails the test.
type replicaVisitor struct {
	*replica
	// mayCatchUp allows a 503, with which a replica that has been away says that it is not healthy.
	mayCatchUp   atomic.Bool
	stopVisiting func() (searches int)

	mu   sync.Mutex
	gone map[string]bool
}

func visitReplica(r *replica, herons int) *replicaVisitor {
	r.awaitHealthy()
	v := &replicaVisitor{replica: r, gone: map[string]bool{}}
	var done atomic.Bool
	count := make(chan int, 1)
	go func() {
		searches := 0
		for ; !done.Load() && v.searchOnce(herons); time.Sleep(50 * time.Millisecond) {
			searches++
		}
		count <- searches
	}()
	v.stopVisiting = sync.OnceValue(func() int {
		done.Store(true)
		return <-count
	})
	r.t.Cleanup(func() { v.stopVisiting() })
	return v
}

func (v *replicaVisitor) searchOnce(herons int) (ok bool) {
	v.mu.Lock()
	gone, excused := maps.Clone(v.gone), v.mayCatchUp.Load()
	v.mu.Unlock()
	status, body := exchange(http.MethodGet, v.url+"/api/v1/search?limit=50&q=heron", "")
	if status == http.StatusServiceUnavailable && (excused || v.mayCatchUp.Load()) {
		return true
	}
	var found answer
	if status != http.StatusOK || json.Unmarshal([]byte(body), &found) != nil {
		v.t.Errorf("a search on %s: status %d: %.300s", v.name, status, body)
		return false
	}
	urls := found.urls()
	for n := range herons {
		if url := heronURL(n); !slices.Contains(urls, url) {
			v.mustLack(url)
		} else if gone[url] {
			v.t.Errorf("%s shows %s, which was gone", v.name, url)
			return false
		}
	}
	return true
}

func (v *replicaVisitor) mustLack(url string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.gone[url] = true
}

func (v *replicaVisitor) awaitLack(url string) {
	v.t.Helper()
	eventually(v.t, v.name+" to drop "+url, func() bool {
		v.mu.Lock()
		defer v.mu.Unlock()
		return v.gone[url]
	})
}
