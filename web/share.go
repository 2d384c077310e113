package web

import (
	"math"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"freshet/freshness/probe"
	"freshet/internal/config"
)

// One search may cost ten thousand times another, so counting them protects nobody. A visitor also gets a share
// of time: searchTime for each search that the rate limit allows, and at least minShare in each second.
const (
	searchTime = 50 * time.Millisecond
	minShare   = 500 * time.Millisecond
)

// shares holds each visitor to their share of searching time.
//
// A visitor's requests wait in a line of their own, from which only as many go on as it takes to spend that
// share. So the turnstile meets the visitors in turn, however many requests each has sent.
type shares struct {
	milliseconds *limiter
	atOnce       int

	mu    sync.Mutex
	lines map[netip.Addr]*line // of the visitors with a request under way
}

type line struct {
	turns    chan struct{}
	requests int
}

func newShares(settings config.Web) *shares {
	var seconds float64 // in each second
	if settings.RateLimit > 0 {
		seconds = max(minShare.Seconds(), min(settings.RateLimit*searchTime.Seconds(), math.MaxInt32))
	}
	return &shares{
		milliseconds: newLimiter(1000*seconds, settings.TrustedProxies),
		atOnce:       int(math.Ceil(seconds)),
		lines:        map[netip.Addr]*line{},
	}
}

// enter waits until the visitor's earlier requests have made way. The caller must then call leave with the time that the request took.
func (s *shares) enter(w http.ResponseWriter, r *http.Request) (leave func(took time.Duration), err error) {
	if s.atOnce == 0 || probe.Asked(r.Context()) {
		return func(time.Duration) {}, nil
	}
	visitor := s.milliseconds.visitor(r)
	if wait := s.milliseconds.debt(visitor, time.Now()); wait > 0 {
		return nil, tooCostly(w, wait)
	}
	own := s.join(visitor)
	if !takeTurn(r, own.turns) {
		s.quit(visitor)
		return nil, tooCostly(w, int(maxWait.Seconds()))
	}
	leave = func(took time.Duration) {
		s.milliseconds.charge(visitor, time.Now(), int(took.Round(time.Millisecond).Milliseconds()))
		<-own.turns
		s.quit(visitor)
	}
	if wait := s.milliseconds.debt(visitor, time.Now()); wait > 0 { // run up by the requests that were ahead
		leave(0)
		return nil, tooCostly(w, wait)
	}
	return leave, nil
}

func (s *shares) join(visitor netip.Addr) *line {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.lines[visitor]
	if own == nil {
		own = &line{turns: make(chan struct{}, s.atOnce)}
		s.lines[visitor] = own
	}
	own.requests++
	return own
}

func (s *shares) quit(visitor netip.Addr) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.lines[visitor]
	if own.requests--; own.requests == 0 {
		delete(s.lines, visitor)
	}
}

func tooCostly(w http.ResponseWriter, seconds int) error {
	return slowDown(w, "Searches from your address have taken more than their share of time.", seconds)
}
