package turns

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"freshet/crawl/fetch"
	"freshet/internal/guard"
	"freshet/internal/weburl"
)

const (
	// A worker that has been silent for longer than this must show that it is alive before it gets its turn. Otherwise each request that a dead
	// worker had waiting would close a host for a whole permit, and stand in the journal as one that may have been made.
	heardLately = 200 * time.Millisecond
	// maxCalls bounds those of one delivery. A rendered page makes the most, a few for each of its resources.
	maxCalls = 10_000
)

// errSilent ends the calls of a worker that seems to be gone. If it is not, its next repeat begins the call anew.
var errSilent = errors.New("the worker is silent")

// call is a worker's wait for a turn or an account. The Desk's mutex guards it.
type call struct {
	id     callID
	worker string
	job    *job
	cancel context.CancelCauseFunc

	// reply answers its latest message, which arrived at heard. Each message also leaves a token in repeated.
	reply    reply
	heard    time.Time
	repeated chan struct{}

	// answer is nil while it waits. The worker's permit counts from ready, which is just before it was given.
	answer *answer
	ready  time.Time
	// permit, until it is reported on, and loan are what it has been given.
	permit int64
	loan   *loan
}

// await answers a call once serve has, and each repeat of it in the same way.
func (d *Desk) await(m *message, respond reply, serve func(context.Context, *call) (answer, error)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	j, err := d.jobOf(m)
	c := d.calls[m.callID]
	if err == nil && c == nil && len(j.calls) >= maxCalls {
		err = fmt.Errorf("a visit has asked for more than %d turns", maxCalls)
	} else if err == nil && c != nil && c.job != j {
		err = fetch.ErrStale
	}
	if err != nil {
		respond(answer{Fault: fetch.FaultOf(err)})
		return
	}
	if c == nil {
		var ctx context.Context
		ctx, c = d.begin(j, m)
		go func() {
			a, err := serve(ctx, c)
			d.finish(ctx, c, a, err)
		}()
	}
	c.reply, c.heard = respond, time.Now()
	select {
	case c.repeated <- struct{}{}:
	default:
	}
	if c.answer != nil {
		c.send()
	}
}

func (d *Desk) begin(j *job, m *message) (context.Context, *call) {
	ctx, cancel := context.WithCancelCause(context.Background())
	c := &call{id: m.callID, worker: m.Worker, job: j, cancel: cancel, repeated: make(chan struct{}, 1)}
	d.calls[c.id], j.calls = c, append(j.calls, c)
	return ctx, c
}

func (d *Desk) forget(c *call) {
	if d.calls[c.id] == c {
		delete(d.calls, c.id)
	}
}

func (c *call) send() {
	a := *c.answer
	if a.Permit != nil {
		a.Held = c.ready.Sub(c.heard)
	}
	c.reply(a)
}

// finish sends a call's answer, unless the call has been ended meanwhile. Nobody has then seen what it was given.
func (d *Desk) finish(ctx context.Context, c *call, a answer, err error) {
	d.mu.Lock()
	cause := context.Cause(ctx)
	switch {
	case errors.Is(cause, errSilent):
		d.forget(c)
		c.job.calls = slices.DeleteFunc(c.job.calls, func(other *call) bool { return other == c })
	case cause != nil:
		c.answer = &answer{Fault: fetch.FaultOf(cause)}
		c.send()
	default:
		if a.Fault, c.answer = fetch.FaultOf(err), &a; a.Permit != nil {
			c.permit = a.Permit.ID
		} else if a.Loan != nil {
			c.loan = a.lent
		}
		c.send()
	}
	d.mu.Unlock()
	if cause == nil {
		return
	}
	if f, err := d.fetcher(); err == nil && a.Permit != nil {
		takeBack(f, c, a.Permit.ID)
	}
	a.lent.cancel()
}

func takeBack(f *fetch.Fetcher, c *call, permit int64) {
	_, _ = f.Report(context.Background(), fetch.Report{Permit: permit, Worker: c.worker, Unsent: true}) // the next request meets the same error
}

// grant asks the Authority, with what the operator allows taken from the daemon's own copy of the job.
func (d *Desk) grant(ctx context.Context, f *fetch.Fetcher, c *call, ask fetch.Ask, trusted bool) (answer, error) {
	switch {
	case weburl.Host(ask.URL) == "" || (ask.Obstacle == nil && !ask.Address.IsValid()) || ask.RobotsFor != weburl.Origin(ask.RobotsFor):
		return answer{}, errors.New("the worker's request has no valid host, address or origin")
	case (ask.SignedIn || ask.Post) && !d.hasLoan(c.job):
		return answer{}, fetch.ErrStale
	case ask.Obstacle == nil && !trusted && guard.Private(ask.Address):
		ask.Obstacle = &fetch.Fault{Refused: &guard.RefusedError{Host: weburl.Hostname(ask.URL), Address: ask.Address}}
	}
	ask.Worker, ask.Access, ask.Overrule, ask.Priority = c.worker, c.job.Access[weburl.Origin(ask.URL)], c.job.Overrule, c.job.Priority
	ask.Ready = func(ctx context.Context) error { return d.confirm(ctx, c) }
	ask.Sending = func() error {
		c.ready = time.Now() // nobody reads it before finish
		return nil
	}
	permit, err := f.Ask(ctx, ask)
	if err != nil {
		return answer{}, err
	}
	return answer{Permit: &permit}, nil
}

// confirm returns nil once a call's worker has been heard lately.
func (d *Desk) confirm(ctx context.Context, c *call) error {
	d.mu.Lock()
	if time.Since(d.heard[speaker{c.id.Client, c.worker}]) <= heardLately {
		d.mu.Unlock()
		return nil
	}
	select {
	case <-c.repeated:
	default:
	}
	c.reply(answer{Repeat: true})
	d.mu.Unlock()
	select {
	case <-c.repeated:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(repeatAfter + heardLately):
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, other := range d.calls { // or each of them would hold up an address for as long
		if other.id.Client == c.id.Client && other.answer == nil && (other == c || time.Since(other.heard) > repeatAfter+heardLately) {
			other.cancel(errSilent)
		}
	}
	return errSilent
}

// withdraw ends a call whose worker has stopped waiting, and takes back what it was given.
func (d *Desk) withdraw(f *fetch.Fetcher, m *message) {
	d.mu.Lock()
	c := d.calls[m.callID]
	if j := d.jobs[m.Pass]; c == nil && j != nil && j.client == m.Client && len(j.calls) < maxCalls { // the call itself may still come
		_, c = d.begin(j, m)
		c.answer = &answer{Fault: fetch.FaultOf(fetch.ErrStale)}
	}
	if c == nil {
		d.mu.Unlock()
		return
	}
	c.cancel(fetch.ErrStale)
	permit, lent := c.permit, c.loan
	c.permit = 0
	d.mu.Unlock()
	if permit != 0 {
		takeBack(f, c, permit)
	}
	lent.cancel()
}
