package turns

import (
	"sync"

	"github.com/nats-io/nats.go"
)

// maxCorked bounds the answers that wait while messages keep coming.
const maxCorked = 32

// cork holds back the answers that are given while a burst of messages is handled, so that they leave in one write.
type cork struct {
	mu      sync.Mutex
	on      bool
	waiting []corked
}

type corked struct {
	question *nats.Msg
	answer   []byte
}

func (c *cork) set(on bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.on = on
	c.sendIfDue()
}

func (c *cork) respond(question *nats.Msg, answer []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = append(c.waiting, corked{question, answer})
	c.sendIfDue()
}

func (c *cork) sendIfDue() {
	if c.on && len(c.waiting) < maxCorked {
		return
	}
	for _, w := range c.waiting {
		_ = w.question.Respond(w.answer) // the worker asks again
	}
	clear(c.waiting)
	c.waiting = c.waiting[:0]
}
