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
	turnsPerCore = 4
	// A burst waits in line. A longer line, or a longer wait, means that searches come faster than they are answered.
	maxWaiting = 256
	maxWait    = 5 * time.Second
)

// searching are the routes that put a query to the index, or cost as much. The others are never shed.
var searching = map[string]bool{
	"/{$}": true, "/search": true, "/suggest": true, "/inspect": true,
	"/api/v1/search": true, "/api/v1/suggest": true, "/api/v1/summary": true, "/api/v1/inspect": true,
	track.FeedPath: true, track.RelayPath: true,
}

// turnstile lets a few searches run at once, so that overload refuses some of them instead of slowing all.
type turnstile struct {
	turns   chan struct{}
	waiting atomic.Int64
	shares  *shares
	shed    func()
}

func newTurnstile(settings config.Web, shed func()) *turnstile {
	atOnce := cmp.Or(settings.MaxSearches, turnsPerCore*runtime.GOMAXPROCS(0))
	return &turnstile{turns: make(chan struct{}, atOnce), shares: newShares(settings), shed: shed}
}

// serve runs a route, in its turn if it searches.
func (t *turnstile) serve(route route, w http.ResponseWriter, r *http.Request) error {
	if !searching[route.Path] {
		return route.Handle(w, r)
	}
	charge, err := t.shares.enter(w, r)
	if err != nil {
		return err
	}
	if !t.enter(r) {
		charge(0)
		if t.shed != nil && r.Context().Err() == nil {
			t.shed()
		}
		return errBusy
	}
	began := time.Now()
	leave := sync.OnceFunc(func() {
		<-t.turns
		charge(time.Since(began))
	})
	defer leave()
	return route.Handle(answering{w, leave}, r)
}

func (t *turnstile) enter(r *http.Request) bool {
	defer t.waiting.Add(-1)
	return t.waiting.Add(1) <= maxWaiting && takeTurn(r, t.turns)
}

// takeTurn waits for room in a channel, first come first served, for as long as a visitor may be kept waiting.
func takeTurn(r *http.Request, turns chan<- struct{}) bool {
	select {
	case turns <- struct{}{}:
		return true
	case <-time.After(maxWait):
	case <-r.Context().Done():
	}
	return false
}

// answering gives up its turn when the answer is ready, so that a visitor who reads slowly holds nobody up.
type answering struct {
	http.ResponseWriter
	leave func()
}

func (a answering) WriteHeader(status int) {
	a.leave()
	a.ResponseWriter.WriteHeader(status)
}

func (a answering) Write(data []byte) (int, error) {
	a.leave()
	return a.ResponseWriter.Write(data)
}
