package logging

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"
)

const (
	// remindAfter is how long a warning that keeps coming is left out.
	remindAfter = time.Hour
	// maxHeld bounds the memory. Warnings beyond it are simply written.
	maxHeld = 1000
)

// once suppresses a warning or error that was written in the last remindAfter, such as a full disk that a loop meets every second.
// When it writes the line again, it adds how many were suppressed.
type once struct {
	slog.Handler
	mu   sync.Mutex
	held map[string]repeat
}

type repeat struct {
	written time.Time
	times   int
}

func newOnce(h slog.Handler) *once { return &once{Handler: h, held: map[string]repeat{}} }

func (o *once) Handle(ctx context.Context, r slog.Record) error {
	if r.Level < slog.LevelWarn {
		return o.Handler.Handle(ctx, r)
	}
	line := r.Message
	r.Attrs(func(a slog.Attr) bool {
		line += " " + a.String()
		return true
	})
	left, write := o.admit(line, r.Time)
	if !write {
		return nil
	}
	if left > 0 {
		r = r.Clone()
		r.AddAttrs(slog.Int("repeated", left))
	}
	return o.Handler.Handle(ctx, r)
}

func (o *once) admit(line string, now time.Time) (left int, write bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	last, known := o.held[line]
	if known && now.Sub(last.written) < remindAfter {
		o.held[line] = repeat{last.written, last.times + 1}
		return 0, false
	}
	if len(o.held) >= maxHeld {
		maps.DeleteFunc(o.held, func(_ string, r repeat) bool { return now.Sub(r.written) >= remindAfter })
	}
	if len(o.held) < maxHeld {
		o.held[line] = repeat{written: now}
	}
	return last.times, true
}
