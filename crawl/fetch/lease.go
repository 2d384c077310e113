package fetch

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// maxResponses is how many responses may be on the wire or waiting to be parsed. Each may have freeBytes of body.
	maxResponses = 256
	freeBytes    = 512 << 10
	// sharedBytes is what all larger bodies may take together.
	sharedBytes = 100 << 20
	// maxGrowWait is how long a server is kept waiting for memory to come free.
	maxGrowWait = 2 * time.Second
)

// errNoMemory breaks off a download. The request is made again once the memory for its body is reserved.
var errNoMemory = fmt.Errorf("%w: too many large documents are being read", errAgain)

// budget bounds the memory of response bodies, however many hosts answer at once.
type budget struct{ responses, bytes *semaphore.Weighted }

func newBudget(responses int64) budget {
	return budget{semaphore.NewWeighted(responses), semaphore.NewWeighted(sharedBytes)}
}

// Lease charges a caller's latest response to the memory budget until the caller has finished with its body. The zero Lease is ready
// for use, by one goroutine.
type Lease struct {
	budget budget
	open   bool
	bytes  int64
	// need is what to reserve before the next request, because its body did not fit the last time.
	need int64
}

// Release gives back what the lease holds.
func (l *Lease) Release() {
	if l.open {
		l.keep(0)
		l.budget.responses.Release(1)
		l.open = false
	}
}

// acquire waits for room for one response. It takes the bytes before the slot, so that a large body that waits blocks no small one.
func (l *Lease) acquire(ctx context.Context, b budget) error {
	if l.need > 0 {
		if err := b.bytes.Acquire(ctx, l.need); err != nil {
			return err
		}
	}
	if err := b.responses.Acquire(ctx, 1); err != nil {
		b.bytes.Release(l.need)
		return err
	}
	*l = Lease{budget: b, open: true, bytes: l.need}
	return nil
}

// grow makes room for a body of size bytes, which may come to limit.
func (l *Lease) grow(ctx context.Context, size, limit int64) error {
	more := size - freeBytes - l.bytes
	if more <= 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, maxGrowWait)
	defer cancel()
	if l.budget.bytes.Acquire(ctx, more) != nil {
		l.need = limit
		return errNoMemory
	}
	l.bytes += more
	return nil
}

// keep gives back all but what a body of size bytes takes.
func (l *Lease) keep(size int64) {
	kept := min(l.bytes, max(0, size-freeBytes))
	l.budget.bytes.Release(l.bytes - kept)
	l.bytes = kept
}

// readAll reads up to limit bytes and one more, as far as the budget allows. Size is the body's if that is known, or else negative.
func (l *Lease) readAll(ctx context.Context, r io.Reader, size, limit int64) ([]byte, error) {
	source := &leasedReader{ctx: ctx, lease: l, source: io.LimitReader(r, limit+1), limit: limit}
	if size < 0 || size > freeBytes+l.bytes {
		return io.ReadAll(source)
	}
	body := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := body.ReadFrom(source)
	return body.Bytes(), err
}

type leasedReader struct {
	ctx         context.Context
	lease       *Lease
	source      io.Reader
	read, limit int64
}

func (r *leasedReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p[:min(len(p), freeBytes)])
	r.read += int64(n)
	if err := r.lease.grow(r.ctx, r.read, r.limit); err != nil {
		return n, err
	}
	return n, err
}
