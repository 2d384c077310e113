package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
)

// ErrNobody means that nobody answers calls on a subject, so the call has had no effect.
var ErrNobody = nats.ErrNoResponders

type reply[A any] struct {
	Answer A      `json:"answer"`
	Error  string `json:"error,omitempty"`
}

// Call asks whoever answers on a subject, and waits until ctx ends. Neither message is stored anywhere, and either may be lost.
func Call[A, Q any](ctx context.Context, c *Conn, subject string, question Q) (answer A, err error) {
	data, err := json.Marshal(question)
	if err != nil {
		return answer, err
	}
	message, err := c.RequestWithContext(ctx, subject, data)
	if err != nil {
		return answer, cmp.Or(c.Problem(), err)
	}
	var r reply[A]
	if err := json.Unmarshal(message.Data, &r); err != nil {
		return answer, fmt.Errorf("read the answer on %s: %w", subject, err)
	}
	if r.Error != "" {
		return answer, errors.New(r.Error)
	}
	return r.Answer, nil
}

// Answer serves the calls on a subject, which may have wildcards, until ctx ends. Each is answered in a goroutine of its own.
func Answer[A, Q any](ctx context.Context, c *Conn, subject string, answer func(subject string, question Q) (A, error)) error {
	subscription, err := c.Subscribe(subject, func(m *nats.Msg) {
		if !RepliesToInbox(m) {
			return
		}
		go func() {
			var question Q
			var r reply[A]
			err := json.Unmarshal(m.Data, &question)
			if err == nil {
				r.Answer, err = answer(m.Subject, question)
			}
			if err != nil {
				r.Error = err.Error()
			}
			if data, err := json.Marshal(r); err == nil {
				_ = m.Respond(data) // the caller asks again
			}
		}()
	})
	if err == nil {
		context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	}
	return err
}

// RepliesToInbox reports whether a request may be answered. One that names another subject for its reply would have us publish
// there, with our rights.
func RepliesToInbox(m *nats.Msg) bool { return strings.HasPrefix(m.Reply, inboxes) }
