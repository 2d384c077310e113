package outbox

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"freshet/internal/notify"
	"freshet/internal/store"
	"freshet/internal/timeutil"
)

const (
	firstPause   = time.Second
	longestPause = time.Hour
	// afterFault is the pause of a lane whose store has failed it, as on a full disk.
	afterFault = time.Minute
)

// Run sends what is waiting and what comes, until ctx ends. An attempt that this cuts short is made again by the next Run.
func (o *Outbox) Run(ctx context.Context) error {
	var workers sync.WaitGroup
	o.setStart(func(to string, stirred notify.Signal) { workers.Go(func() { o.work(ctx, to, stirred) }) })
	err := o.store.View(func(tx *store.Tx) error {
		return lanes.Scan(tx, "", func(to string, _ Lane) bool {
			o.stir(to)
			return true
		})
	})
	if err == nil {
		<-ctx.Done()
	}
	o.setStart(nil)
	workers.Wait()
	return err
}

func (o *Outbox) setStart(start func(string, notify.Signal)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.start = start
}

// stir makes a lane's worker look again, and starts one if there is none.
func (o *Outbox) stir(to string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.start == nil {
		return
	}
	if o.busy[to] == nil {
		o.busy[to] = notify.New()
		o.start(to, o.busy[to])
		return
	}
	o.busy[to].Notify()
}

// retire ends a worker that found its lane empty, unless it has been stirred since.
func (o *Outbox) retire(to string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	select {
	case <-o.busy[to]:
		return false
	default:
		delete(o.busy, to)
		return true
	}
}

func (o *Outbox) work(ctx context.Context, to string, stirred notify.Signal) {
	for ctx.Err() == nil {
		wait, empty, err := o.step(ctx, to)
		if err != nil {
			slog.Error("a delivery could not be recorded; it will be made again", "error", err)
			wait = afterFault
		} else if empty && o.retire(to) {
			return
		}
		select {
		case <-time.After(wait):
		case <-stirred:
		case <-ctx.Done():
		}
	}
}

// step makes the lane's next attempt, or says how long there is to wait for it.
func (o *Outbox) step(ctx context.Context, to string) (wait time.Duration, empty bool, err error) {
	var m Message
	var lane Lane
	err = o.store.View(func(tx *store.Tx) (err error) {
		if lane, err = LaneOf(tx, to); err == nil {
			m, _, err = head(tx, to)
		}
		return err
	})
	if err != nil || m.ID == "" {
		return 0, true, err
	}
	attempt := Attempt{Outcome: GivenUp, Items: len(m.Items), Problem: "it was not taken in three days"}
	if left := time.Until(m.Queued.Add(Patience)); left > 0 || m.Attempts+lane.Failures == 0 {
		// A message that has waited only for us, while no daemon ran, still gets its attempt.
		if wait = max(time.Until(m.Due), time.Until(lane.Rest)); wait > 0 {
			return wait, false, nil
		}
		if attempt = o.send(ctx, m); ctx.Err() != nil && attempt.Outcome != Delivered {
			return 0, false, nil
		}
		m.Attempts++
	}
	return 0, false, o.store.Update(func(tx *store.Tx) error { return settle(tx, m, attempt) })
}

// settle takes a message out of its lane, or puts it back for later.
func settle(tx *store.Tx, m Message, attempt Attempt) error {
	if !messages.Has(tx, m.key()) { // cancelled meanwhile
		return record(tx, m, attempt)
	}
	lane, err := LaneOf(tx, m.To)
	if err := cmp.Or(err, messages.Delete(tx, m.key()), record(tx, m, attempt)); err != nil {
		return err
	}
	switch now := time.Now(); attempt.Outcome {
	case Failed:
		lane.Failures++
		lane.Rest = now.Add(max(backoff(lane.Failures), min(attempt.RetryAfter, Patience)))
		m.Due = now.Add(backoff(m.Attempts))
		return cmp.Or(messages.Put(tx, m.key(), m), lanes.Put(tx, m.To, lane))
	case Delivered:
		lane.Failures = 0
	}
	if lane.Waiting--; lane.Waiting == 0 && lane.Failures == 0 {
		return lanes.Delete(tx, m.To)
	}
	return lanes.Put(tx, m.To, lane)
}

func backoff(failures int) time.Duration {
	return timeutil.Doubled(firstPause, failures-1, longestPause)
}
