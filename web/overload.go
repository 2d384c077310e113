package web

import (
	"cmp"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"freshet/freshness/track"
	"freshet/internal/config"
)

const (
	slotsPerCore = 4
	// A burst waits in the queue. A longer queue, or a longer wait, means that searches come faster than they are answered.
	maxWaiting = 256
	maxWait    = 5 * time.Second
)

// searchRoutes are the routes that put a query to the index, or cost as much. Only they wait in the queue.
var searchRoutes = map[string]bool{
	"/{$}": true, "/search": true, "/suggest": true, "/inspect": true,
	"/api/v1/search": true, "/api/v1/suggest": true, "/api/v1/summary": true, "/api/v1/inspect": true,
	track.FeedPath: true, track.RelayPath: true,
}

// searchQueue lets a few searches run at once, so that overload refuses some of them instead of slowing all.
type searchQueue struct {
	slots   chan struct{}
	waiting atomic.Int64
	shares  *timeShares
	shed    func()
}

func newSearchQueue(settings config.Web, shed func()) *searchQueue {
	atOnce := cmp.Or(settings.MaxSearches, slotsPerCore*runtime.GOMAXPROCS(0))
	return &searchQueue{slots: make(chan struct{}, atOnce), shares: newTimeShares(settings), shed: shed}
}

// serve runs a route. A route in searchRoutes first waits for a slot.
func (q *searchQueue) serve(route route, w http.ResponseWriter, r *http.Request) error {
	if !searchRoutes[route.Path] {
		return route.Handle(w, r)
	}
	return q.run(w, r, route.Handle)
}

// run calls handle once it has a slot.
func (q *searchQueue) run(w http.ResponseWriter, r *http.Request, handle func(http.ResponseWriter, *http.Request) error) error {
	charge, err := q.shares.enter(w, r)
	if err != nil {
		return err
	}
	if !q.enter(r) {
		charge(0)
		if q.shed != nil && r.Context().Err() == nil {
			q.shed()
		}
		return errBusy
	}
	began := time.Now()
	release := sync.OnceFunc(func() {
		<-q.slots
		charge(time.Since(began))
	})
	defer release()
	return handle(releasingWriter{w, release}, r)
}

func (q *searchQueue) enter(r *http.Request) bool {
	defer q.waiting.Add(-1)
	return q.waiting.Add(1) <= maxWaiting && acquireSlot(r, q.slots)
}

// acquireSlot waits up to maxWait for room in a channel, first come first served.
func acquireSlot(r *http.Request, slots chan<- struct{}) bool {
	select {
	case slots <- struct{}{}:
		return true
	case <-time.After(maxWait):
	case <-r.Context().Done():
	}
	return false
}

// releasingWriter frees the slot when the answer is ready, so that a visitor who reads slowly holds nobody up.
type releasingWriter struct {
	http.ResponseWriter
	release func()
}

func (a releasingWriter) WriteHeader(status int) {
	a.release()
	a.ResponseWriter.WriteHeader(status)
}

func (a releasingWriter) Write(data []byte) (int, error) {
	a.release()
	return a.ResponseWriter.Write(data)
}
