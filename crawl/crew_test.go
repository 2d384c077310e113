package crawl

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/turns"
	"freshet/crawl/visit"
	"freshet/internal/cluster"
	"freshet/internal/guard"
)

// crew are workers that make a rig's visits. They reach its desk over links in memory, which a test can make lose, delay and double
// messages. A job goes to each in turn, and to the next if its worker dies.
type crew struct {
	rig    *rig
	parser *visit.Parser
	desk   atomic.Pointer[turns.Desk]

	mu      sync.Mutex
	workers []*crewWorker
	jobs    int
	// twice delivers each job again while its first worker still has it.
	twice bool
}

type crewWorker struct {
	*turns.Client
	crew *crew
	role cluster.Role
	life context.Context
	kill context.CancelFunc
	// fate returns after how long each copy of a message arrives. Nil is one copy, at once.
	fate func(message string) []time.Duration
	// clockError is how far its wall clock is ahead.
	clockError atomic.Int64
}

// hire has trusted workers make all visits from now on.
func (r *rig) hire(workers int) *crew {
	c := &crew{rig: r, parser: r.crawler.Scheduler.parser}
	c.attach()
	for range workers {
		c.add(cluster.TrustedWorker, guard.New(nil, r.web))
	}
	return c
}

// attach follows the rig to its present crawler.
func (c *crew) attach() {
	s := c.rig.crawler.Scheduler
	c.desk.Store(turns.NewDesk(s.fetcher.get, s.keyring))
	s.transport = func(visitFunc) visitFunc { return c.visit }
}

func (c *crew) add(role cluster.Role, g *guard.Guard) *crewWorker {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := &crewWorker{crew: c, role: role}
	w.life, w.kill = context.WithCancel(context.Background())
	w.Client = turns.NewClient(w.link, fmt.Sprint("w", len(c.workers)), g)
	w.Wall = func() time.Time { return time.Now().Add(time.Duration(w.clockError.Load())) }
	c.workers = append(c.workers, w)
	c.rig.t.Cleanup(func() {
		w.kill()
		w.Close()
		time.Sleep(time.Minute) // for the messages that are still on their way
	})
	return w
}

func (w *crewWorker) link(ctx context.Context, message []byte) ([]byte, error) {
	answers := make(chan []byte, 1)
	w.carry(message, func() {
		desk := w.crew.desk.Load()
		if desk == nil {
			return
		}
		desk.Handle(w.role, message, func(answer []byte) {
			if w.crew.desk.Load() != desk {
				return
			}
			w.carry(answer, func() {
				select {
				case answers <- answer:
				default:
				}
			})
		})
	})
	select {
	case answer := <-answers:
		return answer, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (w *crewWorker) carry(message []byte, arrive func()) {
	switch {
	case w.life.Err() != nil:
	case w.fate == nil:
		arrive()
	default:
		for _, delay := range w.fate(string(message)) {
			time.AfterFunc(delay, arrive)
		}
	}
}

func (w *crewWorker) visit(pass turns.Pass, delivery uint64, job visit.Job) (visit.Result, error) {
	v, err := w.Visitor(w.life, pass, delivery)
	if err != nil {
		return visit.Result{}, err
	}
	v.Parser = w.crew.parser
	var lease fetch.Lease
	defer lease.Release()
	return v.Visit(w.life, job, &lease)
}

func (c *crew) next() *crewWorker {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		c.jobs++
		if w := c.workers[c.jobs%len(c.workers)]; w.life.Err() == nil {
			return w
		}
	}
}

func (c *crew) visit(ctx context.Context, job visit.Job, _ *fetch.Lease) (visit.Result, error) {
	desk := c.desk.Load()
	if desk == nil {
		return visit.Result{}, fetch.ErrStale
	}
	pass, end, err := desk.Admit(ctx, job)
	if err != nil {
		return visit.Result{}, err
	}
	defer end()
	for delivery := uint64(1); ; delivery += 2 {
		if c.twice {
			go func() { _, _ = c.next().visit(pass, delivery, job) }()
		}
		w, done := c.next(), make(chan struct{})
		var result visit.Result
		var err error
		go func() { // a worker does not know that the daemon has stopped waiting
			defer close(done)
			result, err = w.visit(pass, delivery+1, job)
		}()
		select {
		case <-done:
		case <-ctx.Done():
			return visit.Result{}, ctx.Err()
		}
		if w.life.Err() == nil && !errors.Is(err, turns.ErrDraining) {
			return result, err
		}
		time.Sleep(cluster.LostAfter)
	}
}

// crashAfter starts a run, and has the daemon die in it and start again, while the workers go on.
func (c *crew) crashAfter(d, down time.Duration) {
	ctx, cancel := context.WithCancel(c.rig.t.Context())
	crawler := c.rig.crawler
	var running sync.WaitGroup
	running.Go(func() { _, _ = crawler.Scheduler.Run(ctx, RunOptions{}) })
	time.Sleep(d)
	c.desk.Store(nil)
	crawler.fetcher.close()
	cancel()
	running.Wait()
	time.Sleep(down)
	c.rig.restart()
	c.attach()
}
