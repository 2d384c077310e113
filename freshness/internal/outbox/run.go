package outbox

import (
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
	// storeRetry is the pause after the store has failed, as on a full disk.
	storeRetry = time.Minute
)

// Run sends what is waiting and what comes, until ctx ends. An attempt that this cuts short is made again by the next Run.
func (o *Outbox) Run(ctx context.Context) error {
	var workers sync.WaitGroup
	o.setStart(func(to string, woken notify.Signal) { workers.Go(func() { o.work(ctx, to, woken) }) })
	err := o.store.View(func(tx *store.Tx) error {
		return queues.Scan(tx, "", func(to string, _ Queue) bool {
			o.wake(to)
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

// wake makes a queue's worker look again, and starts one if there is none.
func (o *Outbox) wake(to string) {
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

// stopIfIdle ends a worker that found its queue empty, unless it has been woken since.
func (o *Outbox) stopIfIdle(to string) bool {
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

func (o *Outbox) work(ctx context.Context, to string, woken notify.Signal) {
	for ctx.Err() == nil {
		wait, empty, err := o.step(ctx, to)
		if err != nil {
			slog.Error("a delivery could not be recorded; it will be made again", "error", err)
			wait = storeRetry
		} else if empty && o.stopIfIdle(to) {
			return
		}
		select {
		case <-time.After(wait):
		case <-woken:
		case <-ctx.Done():
		}
	}
}

// step makes the queue's next attempt, or says how long there is to wait for it.
func (o *Outbox) step(ctx context.Context, to string) (wait time.Duration, empty bool, err error) {
	var m Message
	var queue Queue
	err = o.store.View(func(tx *store.Tx) (err error) {
		if queue, err = QueueOf(tx, to); err == nil {
			m, _, err = head(tx, to)
		}
		return err
	})
	if err != nil || m.ID == "" {
		return 0, true, err
	}
	attempt := Attempt{Outcome: GivenUp, Items: len(m.Items), Problem: "it was not taken in three days"}
	if left := time.Until(m.Queued.Add(MaxAge)); left > 0 || m.Attempts+queue.Failures == 0 {
		// A message that grew old while no daemon ran still gets one attempt.
		if wait = max(time.Until(m.Due), time.Until(queue.PausedUntil)); wait > 0 {
			return wait, false, nil
		}
		if attempt = o.send(ctx, m); ctx.Err() != nil && attempt.Outcome != Delivered {
			return 0, false, nil
		}
		m.Attempts++
	}
	return 0, false, o.store.Update(func(tx *store.Tx) error { return applyAttempt(tx, m, attempt) })
}

// applyAttempt takes a message out of its queue, or puts it back for later.
func applyAttempt(tx *store.Tx, m Message, attempt Attempt) error {
	if err := record(tx, m, attempt); err != nil || !messages.Has(tx, m.key()) { // it may have been cancelled meanwhile
		return err
	}
	if err := messages.Delete(tx, m.key()); err != nil {
		return err
	}
	queue, err := QueueOf(tx, m.To)
	if err != nil {
		return err
	}
	switch now := time.Now(); attempt.Outcome {
	case Failed:
		queue.Failures++
		queue.PausedUntil = now.Add(max(backoff(queue.Failures), min(attempt.RetryAfter, MaxAge)))
		m.Due = now.Add(backoff(m.Attempts))
		if err := messages.Put(tx, m.key(), m); err != nil {
			return err
		}
		return queues.Put(tx, m.To, queue)
	case Delivered:
		queue.Failures = 0
	}
	if queue.Waiting--; queue.Waiting == 0 && queue.Failures == 0 {
		return queues.Delete(tx, m.To)
	}
	return queues.Put(tx, m.To, queue)
}

func backoff(failures int) time.Duration {
	return timeutil.Doubled(firstPause, failures-1, longestPause)
}
