// Package pace decides when the next request to a host may leave, and whose it is.
//
// All hosts at one address are one queue. A host that has to wait longer lets the others in its queue pass.
package pace

import (
	"context"
	"slices"
	"sync"
	"time"

	"freshet/crawl/internal/writeback"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/timeutil"
)

const (
	ownConnections = 4
	// maxPassed is how many turns at an own server one worker gets while another waits.
	maxPassed = 32
	// Every fourth turn goes to the least urgent, so that the backlog keeps a share.
	fairTurn = 4
	// Wait returns a PausedError rather than wait longer than this for a Crawl-delay, or for a pause after a 429 or failures.
	maxDelayWait = 90 * time.Second
	maxHoldWait  = 45 * time.Second
)

// Request is what the pacer needs to know of a request.
type Request struct {
	Host, Address string
	Own           bool
	CrawlDelay    time.Duration
	// Priority orders those who wait for one address, lowest first.
	Priority int
	// Worker names the machine that makes it. A host is with one at a time.
	Worker string
}

// PausedError means that a host's pause is too long to wait for.
type PausedError struct {
	Host  string
	Until time.Time
	Why   i18n.Message
}

func (e *PausedError) Error() string { return e.Message().String() }

// Message implements i18n.Error.
func (e *PausedError) Message() i18n.Message {
	return i18n.New("fetch.paused", "host", e.Host, "until", e.Until.Format(time.RFC3339), "cause", e.Why)
}

// Pacer hands out turns. It is safe for concurrent use.
type Pacer struct {
	politeness journal.Politeness
	clock      *Clock
	started    time.Time
	states     *writeback.Cache[State]

	mu     sync.Mutex
	queues map[string]*queue
	busy   map[string]holder // by host
}

// holder is the worker that has requests to a host in flight.
type holder struct {
	worker   string
	requests int
	// passed counts the turns that it got while another worker waited.
	passed int
}

type queue struct {
	key     string
	waiting []*waiter
	busy    int
	turns   int
	timer   *time.Timer
}

type waiter struct {
	Request
	answer chan error
}

// New returns a pacer that keeps what it knows of hosts and addresses in states.
func New(states *writeback.Cache[State], politeness journal.Politeness, clock *Clock) *Pacer {
	return &Pacer{politeness: politeness, clock: clock, states: states, queues: map[string]*queue{}, busy: map[string]holder{}}
}

// Start notes that by now every request of an earlier process has ended, whether or not the journal says so.
func (p *Pacer) Start() { p.started = p.clock.Now() }

func (p *Pacer) sharesAddress(r Request) bool { return !r.Own && p.politeness.AddressDelay > 0 }

func (p *Pacer) queueOf(r Request) *queue {
	key := hostKey(r.Host)
	if p.sharesAddress(r) {
		key = addressKey(r.Address)
	}
	q := p.queues[key]
	if q == nil {
		q = &queue{key: key}
		p.queues[key] = q
	}
	return q
}

// Wait returns when the request may leave. Call release after its "done" line has been observed.
func (p *Pacer) Wait(ctx context.Context, r Request) (release func(), err error) {
	w := &waiter{r, make(chan error, 1)}
	p.mu.Lock()
	q := p.queueOf(r)
	q.waiting = append(q.waiting, w)
	p.dispatch(q)
	p.mu.Unlock()

	if len(w.answer) == 0 {
		withdraw := context.AfterFunc(ctx, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			q.answer(w, ctx.Err())
			if len(q.waiting) == 0 {
				p.dispatch(q)
			}
		})
		defer withdraw()
	}
	if err := <-w.answer; err != nil {
		return nil, err
	}
	return func() { p.release(q, r) }, nil
}

// Occupy is Wait for a request that may be in flight already.
func (p *Pacer) Occupy(r Request) (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	q := p.queueOf(r)
	p.occupy(q, r)
	return func() { p.release(q, r) }
}

func (p *Pacer) occupy(q *queue, r Request) {
	q.busy++
	h := p.busy[r.Host]
	h.worker, h.requests = r.Worker, h.requests+1
	if r.Own && slices.ContainsFunc(q.waiting, func(w *waiter) bool { return w.Worker != r.Worker }) {
		h.passed++
	}
	p.busy[r.Host] = h
}

func (p *Pacer) release(q *queue, r Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	q.busy--
	h := p.busy[r.Host]
	if h.requests--; h.requests == 0 {
		delete(p.busy, r.Host)
	} else {
		p.busy[r.Host] = h
	}
	p.dispatch(q)
}

// Left returns how much is left of a host's pause, or 0 if it is too long to wait for.
func (p *Pacer) Left(r Request) time.Duration {
	left, _ := p.left(r, p.clock.Now())
	return left
}

// Revoked reports whether a pause has begun since a request got its turn. That can happen where requests run side by side.
func (p *Pacer) Revoked(r Request) bool {
	ordinary, host := p.pauseEnd(r)
	return timeutil.Later(ordinary, host.HeldUntil).After(p.clock.Now())
}

func (q *queue) answer(w *waiter, err error) {
	if i := slices.Index(q.waiting, w); i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
		w.answer <- err
	}
}

// dispatch gives out the turns that are due, and sets a timer for the next.
func (p *Pacer) dispatch(q *queue) {
	if q.timer != nil {
		q.timer.Stop()
	}
	for {
		w, wait := p.choose(q)
		if w == nil {
			if wait > 0 {
				q.timer = time.AfterFunc(wait, func() {
					p.mu.Lock()
					defer p.mu.Unlock()
					p.dispatch(q)
				})
			}
			break
		}
		p.occupy(q, w.Request)
		q.turns++
		q.answer(w, nil)
	}
	if q.busy == 0 && len(q.waiting) == 0 && p.queues[q.key] == q {
		delete(p.queues, q.key)
	}
}

// choose returns whose turn it is, or else how long it is until anybody's can be.
func (p *Pacer) choose(q *queue) (best *waiter, wait time.Duration) {
	if len(q.waiting) == 0 || q.busy >= ownConnections { // a release comes first
		return nil, 0
	}
	now := p.clock.Now()
	if first := q.waiting[0]; p.sharesAddress(first.Request) {
		if q.busy > 0 {
			return nil, 0
		}
		if wait := p.states.Get(q.key).responseEnd(p.started).Add(p.politeness.AddressDelay).Sub(now); wait > 0 {
			return nil, wait
		}
	}
	order := 1
	if q.turns%fairTurn == fairTurn-1 {
		order = -1
	}
	for _, w := range slices.Clone(q.waiting) {
		if best != nil && order*w.Priority >= order*best.Priority {
			continue
		}
		left, err := p.remaining(w.Request, now)
		switch {
		case err != nil:
			q.answer(w, err)
		case left <= 0:
			best = w
		case wait == 0 || left < wait:
			wait = left
		}
	}
	return best, wait
}

// remaining returns how long it is until a host is free for a request.
func (p *Pacer) remaining(r Request, now time.Time) (time.Duration, error) {
	connections := 1
	if r.Own && r.CrawlDelay == 0 {
		connections = ownConnections
	}
	if h := p.busy[r.Host]; h.requests >= connections || (h.requests > 0 && (h.worker != r.Worker || h.passed >= maxPassed)) {
		return time.Second, nil // a release ends this wait sooner, unless the host has just changed its address
	}
	return p.left(r, now)
}

func (p *Pacer) left(r Request, now time.Time) (time.Duration, error) {
	ordinary, host := p.pauseEnd(r)
	until := timeutil.Later(ordinary, host.HeldUntil)
	switch {
	case host.HeldUntil.Sub(now) > maxHoldWait:
		return 0, &PausedError{r.Host, until.Add(p.clock.Read().Skew), host.Why}
	case ordinary.Sub(now) > maxDelayWait && r.CrawlDelay > maxDelayWait:
		return 0, &PausedError{r.Host, until.Add(p.clock.Read().Skew), i18n.New("slow_feed.robots", "wait", describeWait(r.CrawlDelay))}
	}
	return until.Sub(now), p.states.Err()
}
