// Package pace decides when the next request to a host may leave, and whose it is.
//
// All hosts at one address are one queue. A host that has to wait longer lets the others in its queue pass.
package pace

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"freshet/crawl/internal/ledger"
	"freshet/internal/journal"
	"freshet/internal/store"
	"freshet/internal/timeutil"
)

const (
	ownConnections = 4
	// Every fourth turn goes to the least urgent, so that the backlog keeps a share.
	fairTurn = 4
	// Nobody sits out more than this of a Crawl-delay, or of a pause given for a 429 or for failures.
	delayPatience = 90 * time.Second
	holdPatience  = 45 * time.Second
)

// Ask is a wish to send a request.
type Ask struct {
	Host, Address string
	Own           bool
	CrawlDelay    time.Duration
	// Priority orders those who wait for one address, lowest first.
	Priority int
}

// PausedError means that a host's pause is too long to wait for.
type PausedError struct {
	Host  string
	Until time.Time
	Why   string
}

func (e *PausedError) Error() string {
	return fmt.Sprintf("%s is paused until %s because %s", e.Host, e.Until.Format(time.RFC3339), e.Why)
}

// Pacer hands out turns. It is safe for concurrent use.
type Pacer struct {
	manners journal.Politeness
	clock   *Clock
	born    time.Time
	rests   *ledger.Ledger[rest]

	mu     sync.Mutex
	queues map[string]*queue
	busy   map[string]int // requests in flight, by host
}

type queue struct {
	key     string
	waiting []*waiter
	busy    int
	turns   int
	timer   *time.Timer
}

type waiter struct {
	Ask
	answer chan error
}

// New returns a pacer that knows the pauses saved in the store.
func New(s *store.Store, manners journal.Politeness, clock *Clock) *Pacer {
	return &Pacer{
		manners: manners, clock: clock, rests: ledger.New[rest](s, "crawl.pauses"),
		queues: map[string]*queue{}, busy: map[string]int{},
	}
}

// Born notes that by now every request of an earlier process has ended, whether or not the journal says so.
func (p *Pacer) Born() { p.born = p.clock.Now() }

func (p *Pacer) sharesAddress(a Ask) bool { return !a.Own && p.manners.AddressDelay > 0 }

// Wait returns when the request may leave. Call release after its last line has been noted.
func (p *Pacer) Wait(ctx context.Context, a Ask) (release func(), err error) {
	key := hostKey(a.Host)
	if p.sharesAddress(a) {
		key = addressKey(a.Address)
	}
	w := &waiter{a, make(chan error, 1)}
	p.mu.Lock()
	q := p.queues[key]
	if q == nil {
		q = &queue{key: key}
		p.queues[key] = q
	}
	q.waiting = append(q.waiting, w)
	p.dispatch(q)
	p.mu.Unlock()

	withdraw := context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		q.answer(w, ctx.Err())
		if len(q.waiting) == 0 {
			p.dispatch(q)
		}
	})
	defer withdraw()
	if err := <-w.answer; err != nil {
		return nil, err
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		q.busy--
		if p.busy[a.Host]--; p.busy[a.Host] == 0 {
			delete(p.busy, a.Host)
		}
		p.dispatch(q)
	}, nil
}

// Revoked reports whether a turn has been overtaken by a pause, as it can be where requests run side by side.
func (p *Pacer) Revoked(a Ask) bool {
	ordinary, host := p.ready(a)
	return timeutil.Later(ordinary, host.Hold).After(p.clock.Now())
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
		q.busy++
		q.turns++
		p.busy[w.Host]++
		q.answer(w, nil)
	}
	if q.busy == 0 && len(q.waiting) == 0 && p.queues[q.key] == q {
		delete(p.queues, q.key)
	}
}

// choose returns whose turn it is, or else how long it is until anybody's can be.
func (p *Pacer) choose(q *queue) (best *waiter, wait time.Duration) {
	if len(q.waiting) == 0 {
		return nil, 0
	}
	now := p.clock.Now()
	if first := q.waiting[0]; p.sharesAddress(first.Ask) {
		if q.busy > 0 {
			return nil, 0
		}
		if wait := p.rests.Get(q.key).end(p.born).Add(p.manners.AddressDelay).Sub(now); wait > 0 {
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
		left, err := p.left(w.Ask, now)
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

// left returns how long a host still has to rest.
func (p *Pacer) left(a Ask, now time.Time) (time.Duration, error) {
	connections := 1
	if a.Own && a.CrawlDelay == 0 {
		connections = ownConnections
	}
	if p.busy[a.Host] >= connections {
		return time.Second, nil // a release ends this wait sooner, unless the host has just changed its address
	}
	ordinary, host := p.ready(a)
	until := timeutil.Later(ordinary, host.Hold)
	switch {
	case host.Hold.Sub(now) > holdPatience:
		return 0, &PausedError{a.Host, until.Add(p.clock.Read().Skew), host.Why}
	case ordinary.Sub(now) > delayPatience && a.CrawlDelay > delayPatience:
		return 0, &PausedError{a.Host, until.Add(p.clock.Read().Skew), fmt.Sprintf("its robots.txt asks for %s between requests", Describe(a.CrawlDelay))}
	}
	return until.Sub(now), p.rests.Err()
}
