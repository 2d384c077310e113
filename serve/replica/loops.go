package replica

import (
	"context"
	"log/slog"
	"time"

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
