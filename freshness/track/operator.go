package track

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"freshet/freshness/internal/outbox"
	"freshet/internal/nullable"
	"freshet/internal/rights"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Subscriber is a webhook or a WebSub subscription, as the operator sees it.
type Subscriber struct {
	ID      string `json:"id"`
	Webhook bool   `json:"webhook"`
	// Topic is a feed's address, and Query is set if that is a tracker's.
	Topic string  `json:"topic"`
	Query *string `json:"query"`
	// Callback is the origin alone: the rest of the address is often a secret.
	Callback string     `json:"callback"`
	Since    time.Time  `json:"since"`
	Expires  *time.Time `json:"expires"`
	// Groups are those whose pages it gets, beside the public ones.
	Groups []string `json:"groups,omitempty"`
	// Waiting counts the deliveries in the queue, and Failures the failed attempts in a row.
	Waiting  int `json:"waiting"`
	Failures int `json:"failures"`
}

// Subscribers lists the webhooks and the subscriptions in force, the oldest first.
func (h *Hub) Subscribers() ([]Subscriber, error) {
	all, err := h.subs.all()
	if err != nil {
		return nil, err
	}
	list := []Subscriber{}
	err = h.store.View(func(tx *store.Tx) error {
		for _, sub := range all {
			queue, err := outbox.QueueOf(tx, sub.ID)
			if err != nil {
				return err
			}
			s := Subscriber{
				ID: sub.ID, Webhook: sub.Webhook, Topic: cmp.Or(sub.Self, h.root+sub.Topic.route(nil)), Callback: weburl.Origin(normal(sub.Callback)),
				Since: sub.Since, Expires: nullable.IfZero(sub.Expires), Waiting: queue.Waiting, Failures: queue.Failures,
			}
			as, _, _ := h.asSubscriber(context.Background(), sub) // without its key it has no groups
			s.Groups = rights.VisitorOf(as).Groups
			if sub.Topic.Kind == tracker {
				s.Query = &sub.Topic.Name
			}
			if !sub.lapsed(time.Now()) {
				list = append(list, s)
			}
		}
		return nil
	})
	return list, err
}

// Remove ends a webhook or a subscription, and drops what was waiting for it. A subscriber is told.
func (h *Hub) Remove(ctx context.Context, id string) error {
	ended, err := h.subs.remove(func(sub subscription) bool { return sub.ID == id })
	if err == nil && len(ended) == 0 {
		return fmt.Errorf("no tracker has the id %q; `freshet track list` shows them", id)
	}
	for _, sub := range ended {
		h.deny(ctx, sub, "The hub's operator has ended the subscription.")
	}
	return err
}

// Attempt is a line of the delivery log.
type Attempt struct {
	At       time.Time `json:"at"`
	Delivery string    `json:"delivery"`
	// To is a Subscriber's id, or an outside hub.
	To      string  `json:"to"`
	Try     int     `json:"try"`
	Outcome Outcome `json:"outcome"`
	Items   int     `json:"items"`
	Status  *int    `json:"status"`
	Problem *string `json:"problem"`
}

// Outcome is how an Attempt ended: delivered, failed, withdrawn or given up.
type Outcome = outbox.Outcome

// Log returns the latest attempts, oldest first: for one id, or for all if that is empty.
func (h *Hub) Log(id string, limit int) ([]Attempt, error) {
	attempts := []Attempt{}
	err := h.store.View(func(tx *store.Tx) error {
		lines, err := outbox.Log(tx, id, limit)
		for _, l := range lines {
			attempts = append(attempts, Attempt{l.At, l.Delivery, l.To, l.Try, l.Outcome, l.Items, nullable.IfZero(l.Status), nullable.IfZero(l.Problem)})
		}
		return err
	})
	return attempts, err
}
