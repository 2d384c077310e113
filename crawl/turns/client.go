package turns

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"freshet/crawl/fetch"
	"freshet/crawl/signin"
	"freshet/crawl/visit"
	"freshet/internal/guard"
)

const (
	// retryAfter is the pause after a message that could not be sent at all.
	retryAfter = 250 * time.Millisecond
	// closeWait is how long a worker that stops goes on trying to deliver its last reports.
	closeWait = 3 * time.Second
)

// Client is a worker's side. It is safe for concurrent use.
type Client struct {
	// Wall is this machine's wall clock. It only serves to notice a sleep, during which the monotonic clock stands still.
	Wall func() time.Time

	link       Link
	worker, id string
	transport  *fetch.Transport
	numbers    atomic.Uint64
	convoys    convoys
	// life ends at Close. What the daemon must hear is repeated until then, and counted in telling.
	life    context.Context
	end     context.CancelFunc
	telling sync.WaitGroup
	// asking ends at Drain.
	asking context.Context
	drain  context.CancelFunc

	mu     sync.Mutex
	daemon string
	terms  fetch.Terms
	// The daemon's clock showed told a moment before toldAt.
	told, toldAt time.Time
}

// NewClient returns the client of the worker with a name. Its guard decides which addresses it dials.
func NewClient(link Link, worker string, g *guard.Guard) *Client {
	c := &Client{Wall: time.Now, link: link, worker: worker, id: rand.Text()[:12], told: time.Now(), toldAt: time.Now()}
	c.convoys.hosts = map[string]*convoy{}
	c.transport = fetch.NewTransport(g, c.Now)
	c.life, c.end = context.WithCancel(context.Background())
	c.asking, c.drain = context.WithCancel(c.life)
	return c
}

// ErrDraining means that the worker is stopping.
var ErrDraining = errors.New("the worker is stopping")

// Drain ends every wait for a turn, now and from now on, except within a login. The requests that have theirs go on, and are reported.
func (c *Client) Drain() { c.drain() }

// untilDrained returns a context that also ends at Drain.
func (c *Client) untilDrained(ctx context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if c.asking.Err() != nil {
		cancel(ErrDraining)
	}
	stop := context.AfterFunc(c.asking, func() { cancel(ErrDraining) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// Close waits briefly for the last reports to arrive. Call it once the visits have returned.
func (c *Client) Close() {
	limit := time.AfterFunc(closeWait, c.end)
	c.telling.Wait()
	limit.Stop()
	c.end()
	c.transport.Close()
}

// Now is the daemon's wall clock, as of its last answer.
func (c *Client) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.told.Add(time.Since(c.toldAt)).Round(0)
}

// Visitor returns one for a delivery of a job, without its Parser and Renderer. Of a job's deliveries, the one with the highest
// number gets the turns, and the others get fetch.ErrStale.
func (c *Client) Visitor(ctx context.Context, pass Pass, number uint64) (visit.Visitor, error) {
	terms, err := c.termsFor(ctx, pass)
	if err != nil {
		return visit.Visitor{}, err
	}
	d := &delivery{Client: c, pass: pass, number: number, permits: map[int64]given{}}
	return visit.Visitor{
		Fetcher: c.transport.Fetcher(d, terms), Keyring: signin.Borrowed(d.borrow), Agent: terms.Agent, Now: c.Now, Interruption: d.interruption,
	}, nil
}

// termsFor asks once after each start of the daemon.
func (c *Client) termsFor(ctx context.Context, pass Pass) (fetch.Terms, error) {
	c.mu.Lock()
	daemon, terms := c.daemon, c.terms
	c.mu.Unlock()
	if daemon != "" && daemon == pass.daemon() {
		return terms, nil
	}
	ctx, done := c.untilDrained(ctx)
	defer done()
	a, _, err := c.call(ctx, message{Terms: true})
	if err != nil {
		return terms, err
	} else if a.Terms == nil || a.Daemon != pass.daemon() {
		return terms, fetch.ErrStale
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.daemon, c.terms = a.Daemon, *a.Terms
	return c.terms, nil
}

// stopwatch returns how long ago it was made, by whichever clock has run further.
func (c *Client) stopwatch() func() time.Duration {
	steady, wall := time.Now(), c.Wall().Round(0)
	return func() time.Duration { return max(time.Since(steady), c.Wall().Round(0).Sub(wall)) }
}

// call repeats a message until it is answered or ctx ends. It also returns a stopwatch from before the repeat that was answered.
func (c *Client) call(ctx context.Context, m message) (a answer, since func() time.Duration, err error) {
	m.Client, m.Worker = c.id, c.worker
	question, err := json.Marshal(m)
	if err != nil {
		return a, nil, err
	}
	for ctx.Err() == nil {
		since = c.stopwatch()
		attempt, cancel := context.WithTimeout(ctx, repeatAfter)
		data, err := c.link(attempt, question)
		if err != nil && !errors.Is(err, nats.ErrMaxPayload) {
			select {
			case <-attempt.Done():
			case <-time.After(retryAfter):
			}
			cancel()
			continue
		}
		cancel()
		if a = (answer{}); err == nil {
			err = json.Unmarshal(data, &a)
		}
		if err != nil {
			return a, nil, fmt.Errorf("speak to the daemon: %w", err)
		}
		if c.setClock(a.Now); !a.Repeat {
			return a, since, a.Fault.Err()
		}
	}
	return answer{}, nil, context.Cause(ctx)
}

func (c *Client) setClock(now int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now != 0 {
		c.told, c.toldAt = time.Unix(0, now), time.Now()
	}
}

// tell is call for what the daemon must hear even if the visit ends first, such as a 429.
func (c *Client) tell(ctx context.Context, m message) (answer, error) {
	a, _, err := c.call(ctx, m)
	if err != nil && ctx.Err() != nil {
		c.tellLater(m)
	}
	return a, err
}

func (c *Client) tellLater(m message) {
	c.telling.Go(func() { _, _, _ = c.call(c.life, m) }) // if it never arrives, the daemon assumes the worst
}
