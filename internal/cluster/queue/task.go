package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Task is a job that a worker has taken. It is for one goroutine.
type Task struct {
	Class Class
	Data  []byte
	// Delivery is 1 the first time that the job is handed out.
	Delivery int
	// Leaving is closed when the worker is told to stop. A job that then returns an error goes to another worker.
	Leaving <-chan struct{}

	worker  *Worker
	id      uint64
	seal    seal
	message jetstream.Msg
	cancel  context.CancelFunc
	// risking is set by Risk, and announced if that has told the daemon.
	risking, announced bool
	releases           []func()

	// state is guarded by the worker's mutex, and refreshed belongs to its checks.
	state     state
	refreshed time.Time
}

type state int

const (
	running   state = iota
	answered        // a result is on its way
	abandoned       // there is none to come
)

func (t *Task) run(ctx context.Context, h Handler, job frame) error {
	if t.Delivery > maxDeliveries {
		return t.send(newFrame(lethal, t.id, nil))
	}
	if err := t.open(ctx, job); err != nil {
		return err
	}
	err := h.Do(ctx, t)
	for _, release := range t.releases {
		release()
	}
	if err != nil && t.announced {
		_, _ = t.worker.check(context.WithoutCancel(ctx), check{Survived: t.id}) // or else it counts as a try
	}
	return err
}

func (t *Task) open(ctx context.Context, job frame) error {
	w, role := t.worker, t.Class.role()
	body, err := bucket{w.Conn, role}.read(ctx, job, func(int64) error { return nil })
	if err == nil {
		t.seal = w.seal(role)
		if t.Data, err = t.seal.open(t.id, slices.Clone(body)); err == nil {
			return nil
		}
	}
	// The job may be over, or come from a daemon that has just started.
	if failure := t.confirm(ctx, check{}); failure != nil {
		return failure
	}
	if errors.Is(err, errSealed) {
		t.seal = w.seal(role)
		t.Data, err = t.seal.open(t.id, body)
	}
	if err != nil {
		return fmt.Errorf("read the job: %w", err)
	}
	return nil
}

// confirm returns ErrNotOurs unless the daemon says that it waits for the job.
func (t *Task) confirm(ctx context.Context, c check) error {
	c.Held = []uint64{t.id}
	if reply, err := t.worker.check(ctx, c); err != nil || len(reply.Over) > 0 {
		return ErrNotOurs
	}
	return nil
}

// Risk marks the start of the part that takes the processor, and could end the process. That part lasts as long as the job.
//
// A worker that dies takes many jobs with it. To tell which was at fault, redelivered jobs take their risk one at a time,
// and tell the daemon first.
func (t *Task) Risk(ctx context.Context) error {
	if t.risking {
		return nil
	}
	w := t.worker
	t.risking = true
	if t.Delivery > 1 {
		select {
		case w.trying <- struct{}{}:
			t.holdFor(stuckTicks*w.Tick, func() { <-w.trying }) // it may wait for memory that those behind it hold
		case <-ctx.Done():
			return ctx.Err()
		}
		t.announced = true
		if err := t.confirm(ctx, check{Trying: t.id}); err != nil {
			return err
		}
	}
	w.busy.Add(1)
	t.holdFor(w.Tick, func() { w.busy.Add(-1) }) // after that it likely waits for something other than the processor
	return nil
}

// holdFor calls release once: after a time, or when the job ends.
func (t *Task) holdFor(limit time.Duration, release func()) {
	timer := time.AfterFunc(limit, release)
	t.releases = append(t.releases, func() {
		if timer.Stop() {
			release()
		}
	})
}

// Reply sends the job's result.
func (t *Task) Reply(ctx context.Context, result []byte) error {
	message, err := bucket{t.worker.Conn, t.Class.role()}.fit(ctx, t.seal.close(t.id, result))
	if err != nil {
		return fmt.Errorf("store a large result: %w", err)
	}
	t.worker.results.add(resultSubject(t.Class.role()), message, t.Class.Urgent)
	return nil
}

func (t *Task) send(result frame) error {
	return t.worker.Conn.Publish(resultSubject(t.Class.role()), result)
}
