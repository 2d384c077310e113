package web

import (
	"math"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"freshet/freshness/probe"
	"freshet/internal/config"
	"freshet/internal/i18n"
)

// One search may cost ten thousand times as much as another, so a limit on their number is not enough. A visitor also gets a share
// of time: searchTime for each search that the rate limit allows, and at least minShare in each second.
const (
	searchTime = 50 * time.Millisecond
	minShare   = 500 * time.Millisecond
)

// timeShares limits how much search time each visitor may use.
//
// A visitor's requests first wait in a queue of their own. It admits only as many at once as the visitor's share has seconds in each
// second, rounded up. So the common queue serves the visitors in turn, however many requests each has sent.
type timeShares struct {
	milliseconds *limiter
	atOnce       int

	mu     sync.Mutex
	queues map[netip.Addr]*visitorQueue // of the visitors with a request under way
}

type visitorQueue struct {
	slots    chan struct{}
	requests int
}

func newTimeShares(settings config.Web) *timeShares {
	var seconds float64 // in each second
	if settings.RateLimit > 0 {
		seconds = max(minShare.Seconds(), min(settings.RateLimit*searchTime.Seconds(), math.MaxInt32))
	}
	return &timeShares{
		milliseconds: newLimiter(1000*seconds, settings.TrustedProxies),
		atOnce:       int(math.Ceil(seconds)),
		queues:       map[netip.Addr]*visitorQueue{},
	}
}

// enter waits until the visitor's earlier requests have made way. The caller must then call leave with the time that the request took.
func (s *timeShares) enter(w http.ResponseWriter, r *http.Request) (leave func(took time.Duration), err error) {
	if s.atOnce == 0 || probe.IsOwnRequest(r.Context()) {
		return func(time.Duration) {}, nil
	}
	visitor := s.milliseconds.visitor(r)
	if wait := s.milliseconds.debt(visitor, time.Now()); wait > 0 {
		return nil, tooCostly(w, wait)
	}
	own := s.join(visitor)
	if !acquireSlot(r, own.slots) {
		s.quit(visitor)
		return nil, tooCostly(w, int(maxWait.Seconds()))
	}
	leave = func(took time.Duration) {
		s.milliseconds.charge(visitor, time.Now(), int(took.Round(time.Millisecond).Milliseconds()))
		<-own.slots
		s.quit(visitor)
	}
	if wait := s.milliseconds.debt(visitor, time.Now()); wait > 0 { // run up by the requests that were ahead
		leave(0)
		return nil, tooCostly(w, wait)
	}
	return leave, nil
}

func (s *timeShares) join(visitor netip.Addr) *visitorQueue {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.queues[visitor]
	if own == nil {
		own = &visitorQueue{slots: make(chan struct{}, s.atOnce)}
		s.queues[visitor] = own
	}
	own.requests++
	return own
}

func (s *timeShares) quit(visitor netip.Addr) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.queues[visitor]
	if own.requests--; own.requests == 0 {
		delete(s.queues, visitor)
	}
}

func tooCostly(w http.ResponseWriter, seconds int) error {
	return slowDown(w, i18n.New("problem.time_share"), seconds)
}
