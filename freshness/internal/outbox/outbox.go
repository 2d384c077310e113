// Package outbox delivers each message at least once, whatever becomes of the process.
//
// A message leaves the store only after its recipient has taken it or it has been given up. Every recipient
// has a queue of its own, with one attempt under way at a time, so a dead or slow one holds up nobody else.
package outbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"freshet/internal/notify"
	"freshet/internal/store"
)

const (
	// MaxItems is the most items in one message.
	MaxItems = 50
	// MaxAge is how long a message is tried: over a weekend.
	MaxAge = 72 * time.Hour
	// maxWaiting bounds the messages for one recipient.
	maxWaiting = 1000
)

// Message holds only the names of its items, whose content is read when it is sent. Its ID and Items are the same in every attempt.
type Message struct {
	ID       string    `json:"id"`
	To       string    `json:"to"`
	Number   int       `json:"number"` // its place in its queue
	Items    []string  `json:"items"`
	Queued   time.Time `json:"queued"`
	Due      time.Time `json:"due"`
	Attempts int       `json:"attempts,omitempty"`
}

// key sorts a queue by due time, so a message that keeps failing lets the others pass.
func (m Message) key() string {
	return fmt.Sprintf("%s%020d %020d", prefix(m.To), m.Due.UnixNano(), m.Number)
}

func prefix(to string) string { return to + " " }

// Queue is the state of one recipient's messages.
type Queue struct {
	Waiting int `json:"waiting"`
	// Failures counts the failed attempts in a row, and PausedUntil is the end of the pause after the last.
	Failures    int       `json:"failures,omitempty"`
	PausedUntil time.Time `json:"rest,omitzero"`
	// Added counts the messages so far, and Last is the key of the latest.
	Added int    `json:"added"`
	Last  string `json:"last,omitempty"`
}

var (
	messages = store.NewTable[Message]("outbox.messages")
	queues   = store.NewTable[Queue]("outbox.lanes")
)

// Outbox is the queue of one store. It is safe for concurrent use.
type Outbox struct {
	store *store.Store
	send  func(context.Context, Message) Attempt

	mu sync.Mutex
	// start begins a queue's worker. It is nil unless Run is running.
	start func(to string, woken notify.Signal)
	busy  map[string]notify.Signal
}

// New returns an outbox that makes its attempts with send.
func New(s *store.Store, send func(context.Context, Message) Attempt) *Outbox {
	return &Outbox{store: s, send: send, busy: map[string]notify.Signal{}}
}

// Add queues items for a recipient, whose name holds no space.
func (o *Outbox) Add(tx *store.Tx, to string, items []string) error {
	queue, _, err := queues.Get(tx, to)
	if err != nil {
		return err
	}
	if items, err = fillLast(tx, to, queue.Last, items); err != nil {
		return err
	}
	now := time.Now()
	for batch := range slices.Chunk(items, MaxItems) {
		queue.Added++
		m := Message{ID: rand.Text(), To: to, Number: queue.Added, Items: batch, Queued: now, Due: now}
		if queue.Waiting >= maxWaiting {
			err = record(tx, m, Attempt{Outcome: GivenUp, Items: len(batch), Problem: "too many deliveries are waiting"})
		} else {
			queue.Waiting, queue.Last = queue.Waiting+1, m.key()
			err = messages.Put(tx, m.key(), m)
		}
		if err != nil {
			return err
		}
	}
	tx.OnCommit(func() { o.wake(to) })
	return queues.Put(tx, to, queue)
}

// fillLast adds items to the last message, if no attempt can have sent it yet, and returns those that are left.
func fillLast(tx *store.Tx, to, key string, items []string) ([]string, error) {
	last, waits, err := messages.Get(tx, key)
	if !waits {
		return items, err
	}
	first, _, err := head(tx, to)
	if err != nil || first.ID == last.ID {
		return items, err
	}
	room := min(MaxItems-len(last.Items), len(items))
	last.Items = append(last.Items, items[:room]...)
	return items[room:], messages.Put(tx, key, last)
}

func head(tx *store.Tx, to string) (first Message, ok bool, err error) {
	err = messages.Scan(tx, prefix(to), func(_ string, m Message) bool {
		first, ok = m, true
		return false
	})
	return first, ok, err
}

// Cancel forgets a recipient and what was waiting for it.
func (o *Outbox) Cancel(tx *store.Tx, to string) error {
	waiting, err := messages.All(tx, prefix(to))
	if err != nil {
		return err
	}
	for _, m := range waiting {
		if err := messages.Delete(tx, m.key()); err != nil {
			return err
		}
	}
	tx.OnCommit(func() { o.wake(to) })
	return queues.Delete(tx, to)
}

// QueueOf returns the state of a recipient's queue.
func QueueOf(tx *store.Tx, to string) (Queue, error) {
	queue, _, err := queues.Get(tx, to)
	return queue, err
}
