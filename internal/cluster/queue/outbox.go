package queue

import (
	"sync"
	"time"

	"freshet/internal/cluster"
)

// A result waits for others until one of these is reached.
const (
	burstResults = 32
	burstBytes   = 256 << 10
	burstWait    = 50 * time.Millisecond
)

// outbox sends a worker's results in bursts. Waking up for a single one would cost the daemon as much as recording it.
type outbox struct {
	conn *cluster.Conn

	mu      sync.Mutex
	waiting []outgoing
	bytes   int
	timer   *time.Timer
	// expected counts the jobs that may still add a result.
	expected int
}

type outgoing struct {
	subject string
	result  frame
}

// expect notes a job until done is called. Once there is none, nothing is left to wait for.
func (o *outbox) expect() (done func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.expected++
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.expected--; o.expected == 0 {
			o.send()
		}
	}
}

func (o *outbox) add(subject string, result frame, urgent bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting, o.bytes = append(o.waiting, outgoing{subject, result}), o.bytes+len(result)
	if urgent || len(o.waiting) >= burstResults || o.bytes >= burstBytes {
		o.send()
	} else if o.timer == nil {
		o.timer = time.AfterFunc(burstWait, o.flush)
	}
}

func (o *outbox) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.send()
}

func (o *outbox) send() {
	for _, m := range o.waiting {
		_ = o.conn.Publish(m.subject, m.result) // the next check finds out
	}
	if o.timer != nil {
		o.timer.Stop()
	}
	o.waiting, o.bytes, o.timer = nil, 0, nil
}
