package serve

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"sync"
	"time"

	"freshet/index"
	"freshet/internal/nullable"
	"freshet/serve/internal/child"
	"freshet/serve/internal/priority"
)

const (
	// Nobody waits for a process that has no visitors yet, and at its low priority it may get no processor for a while.
	candidateSilenceLimit = 10 * time.Second
	// A process that has a heartbeat but takes this long over a call is stuck. Searches time out well before.
	maxVisitorCall = 2 * maxSearch
	maxOtherCall   = 10 * time.Minute
)

var errStopped = errors.New("the search process was stopped")

// endedError is the error of a call whose process is gone. The call may be retried on another process.
type endedError struct{ error }

// Process is a search process, as the daemon sees it. It holds one version and follows the change log.
type Process struct {
	Manifest index.Manifest

	child *child.Process
	calls *gob.Encoder
	ended chan struct{}
	// lowPriority makes its long calls run at low priority, to spare the visitors of another process.
	lowPriority bool
	// requests counts the requests in flight, which finish before the process is retired.
	requests sync.WaitGroup

	mu      sync.Mutex
	lastID  uint64
	pending map[uint64]pendingCall

	sending      sync.Mutex
	lastCuration *index.Curation

	applied *cursor
	// Only a process on a cluster has these.
	hidden  *cursor
	cluster index.ClusterSettings
}

type pendingCall struct {
	answer chan *reply
	// left is the time until the call counts as stuck. The watchdog counts it down, so time that the machine spends asleep does not
	// count.
	left time.Duration
}

func startProcess(dir string) (*Process, error) {
	var c *child.Process
	var err error
	priority.Normal(func() { c, err = child.Start(Role, dir) }) // it may answer visitors later, and could never raise its priority
	if err != nil {
		return nil, err
	}
	c.SetSilenceLimit(candidateSilenceLimit)
	p := &Process{
		child: c, calls: gob.NewEncoder(c.Conn), ended: make(chan struct{}),
		pending: map[uint64]pendingCall{},
	}
	go p.receive()
	go p.watch()
	return p, nil
}

func (p *Process) receive() {
	for replies := gob.NewDecoder(bufio.NewReaderSize(p.child.Conn, 32<<10)); ; {
		r := new(reply)
		if replies.Decode(r) != nil {
			break
		}
		p.mu.Lock()
		waiting, ok := p.pending[r.ID]
		delete(p.pending, r.ID)
		p.mu.Unlock()
		if ok {
			waiting.answer <- r
		}
	}
	// A child that has closed the socket is about to exit with a reason of its own, so wait a moment for that.
	giveUp := time.AfterFunc(time.Second, func() { p.child.Kill(errors.New("the search process sent an unreadable reply")) })
	_ = p.child.Wait()
	giveUp.Stop()
	close(p.ended)
}

func (p *Process) watch() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-p.ended:
			return
		case <-ticker.C:
		}
		p.mu.Lock()
		for id, waiting := range p.pending {
			waiting.left -= time.Second
			p.pending[id] = waiting
			if waiting.left < 0 {
				p.child.Kill(errors.New("the search process left a call unanswered"))
			}
		}
		p.mu.Unlock()
	}
}

// call sends a call to the process and waits for the reply, the process's end or ctx. The reply is never nil, even with an error.
func (p *Process) call(ctx context.Context, c *call) (*reply, error) {
	if err := ctx.Err(); err != nil {
		return new(reply), err
	}
	waiting := pendingCall{make(chan *reply, 1), maxOtherCall}
	if c.Op.forVisitor() {
		waiting.left = maxVisitorCall
	}
	p.mu.Lock()
	p.lastID++
	c.ID = p.lastID
	p.pending[c.ID] = waiting
	p.mu.Unlock()

	if err := p.send(c); err != nil {
		p.child.Kill(fmt.Errorf("the search process took no more calls: %w", err))
	}
	select {
	case r := <-waiting.answer:
		if r.Failure != nil {
			return r, r.Failure
		}
		return r, nil
	case <-p.ended:
		return new(reply), endedError{p.child.Wait()}
	case <-ctx.Done():
		// The call stays pending, so that the watchdog notices a process that does not stop it.
		go func() { _ = p.calls.Encode(&call{ID: c.ID, Op: opCancel}) }()
		return new(reply), ctx.Err()
	}
}

func (p *Process) send(c *call) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	if curation := c.Request.Curation; curation != nil {
		if curation == p.lastCuration {
			c.Request.Curation, c.SameCuration = nil, true
		}
		p.lastCuration = curation
	}
	return p.calls.Encode(c)
}

// Stop ends the process and waits until it is gone.
func (p *Process) Stop() { p.end(errStopped) }

func (p *Process) end(cause error) {
	p.child.Kill(cause)
	<-p.ended
}

func (p *Process) alive() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Search answers from this process, whatever its role.
func (p *Process) Search(ctx context.Context, request index.Request) (index.Result, error) {
	r, err := p.call(ctx, &call{Op: opSearch, Request: request})
	if err != nil {
		return index.Result{}, err
	}
	r.Result.Version, r.Result.Hits = p.Manifest.ID, nullable.EmptyIfNil(r.Result.Hits)
	if counts := r.Result.Counts; counts != nil {
		*counts = counts.WithEmptyLists()
	}
	return r.Result, nil
}

// Warm brings the version into memory.
func (p *Process) Warm(ctx context.Context) error {
	_, err := p.call(ctx, &call{Op: opWarm, LowPriority: p.lowPriority})
	return err
}

// Samples returns up to n pages, each of which a search for its title must find.
func (p *Process) Samples(ctx context.Context, n int) ([]index.Sample, error) {
	r, err := p.call(ctx, &call{Op: opSamples, N: n})
	return r.Samples, err
}

// Queries returns up to n queries drawn from the index.
func (p *Process) Queries(ctx context.Context, n int) ([]string, error) {
	r, err := p.call(ctx, &call{Op: opQueries, N: n, LowPriority: p.lowPriority})
	return r.Texts, err
}

// Holds reports whether the process shows the page at a URL now.
func (p *Process) Holds(ctx context.Context, url string) (bool, error) {
	r, err := p.call(ctx, &call{Op: opHolds, Text: url, LowPriority: p.lowPriority})
	return err == nil && r.Held, err
}
