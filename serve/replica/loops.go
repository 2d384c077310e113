package replica

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"freshet/internal/cluster"
	"freshet/internal/notify"
)

// pause returns after a while, at a signal, or when ctx ends.
func pause(ctx context.Context, d time.Duration, wake notify.Signal) {
	select {
	case <-time.After(d):
	case <-wake:
	case <-ctx.Done():
	}
}

// explain gives a failed exchange with NATS its plainest cause.
func explain(c *cluster.Conn, err error) error {
	silent := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrNoStreamResponse)
	if silent {
		err = errors.New("JetStream does not answer, as while its servers elect a leader")
	}
	return cmp.Or(c.Problem(), err)
}

// trouble is why something keeps failing, if it does.
type trouble struct {
	err   error
	since time.Time
	// times counts the failures in a row.
	times int
}

// note takes the result of a try.
func (t *trouble) note(err error) {
	switch {
	case err == nil:
		*t = trouble{}
	case t.err == nil:
		*t = trouble{err, time.Now(), 1}
	default:
		t.err, t.times = err, t.times+1
	}
}

// lock is a mutex for which nobody waits longer than their context lasts.
type lock chan struct{}

func newLock() lock { return make(lock, 1) }

func (l lock) take(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l lock) release() { <-l }

// logChange logs a problem once when it starts, and once when it ends.
func logChange(before, now error, failing, mended string) {
	switch {
	case before == nil && now != nil:
		slog.Warn(failing, "cause", now)
	case before != nil && now == nil:
		slog.Info(mended)
	}
}
