package track

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"freshet/freshness/internal/outbox"
	"freshet/freshness/internal/syndicate"
	"freshet/internal/guard"
	"freshet/internal/null"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Notice is the body that a webhook gets.
type Notice struct {
	// ID is the same in every attempt at one delivery.
	ID      string       `json:"id"`
	Tracker string       `json:"tracker"`
	Query   string       `json:"query"`
	Pages   []NoticePage `json:"pages"`
}

// NoticePage is a page of a Notice. Every text is plain, and what is not known is null.
type NoticePage struct {
	URL     string `json:"url"`
	Title   string `json:"title"`
	Summary string `json:"summary"`
	// Source is the feed that announced the page.
	Source     *string    `json:"source"`
	Published  *time.Time `json:"published"`
	Searchable time.Time  `json:"searchable"`
}

func newNotice(id, tracker, query string, items []syndicate.Item) Notice {
	n := Notice{ID: id, Tracker: tracker, Query: query, Pages: []NoticePage{}}
	for _, item := range items {
		n.Pages = append(n.Pages, NoticePage{item.URL, item.Title, item.Summary, null.IfZero(item.Source), null.IfZero(item.Published), item.Updated.UTC()})
	}
	return n
}

// Webhook is a tracker for the operator. The empty query stands for all new pages, and the empty secret for one of our making.
type Webhook struct {
	Query, URL, Secret string
}

// Added is a webhook as it was stored.
type Added struct {
	ID     string `json:"id"`
	Secret string `json:"secret"`
	// Known says that this query already went to this URL.
	Known bool `json:"known"`
}

// AddWebhook starts pushing a tracker. Adding one again keeps its id, and its secret unless another is given.
func (h *Hub) AddWebhook(ctx context.Context, w Webhook) (Added, error) {
	callback, err := parseCallback(w.URL)
	if err != nil {
		return Added{}, fmt.Errorf("the webhook's address %w", err)
	}
	sub := subscription{Topic: topic{subject: subjectOf(w.Query)}, Callback: callback, Webhook: true, Since: time.Now()}
	sub.Key = keyOf("webhook "+sub.Topic.Name, callback)
	if err := h.roster.check(sub.Topic.subject); err != nil {
		return Added{}, err
	}
	// A name that does not resolve now may later, so only a refusal stops us.
	_, err = h.client.Guard.Resolve(ctx, hostname(callback), h.vouched(sub))
	if _, refused := errors.AsType[*guard.RefusedError](err); refused {
		return Added{}, fmt.Errorf("%w; give the webhook by that address, or add its network to crawl.allow_networks", err)
	}
	old, err := h.roster.withKey(sub.Key)
	if err != nil {
		return Added{}, err
	}
	sub.Secret = cmp.Or(w.Secret, old.Secret, rand.Text())
	sub, err = h.roster.put(sub, h.opts.Config)
	return Added{sub.ID, sub.Secret, old.ID != ""}, err
}

// Preview returns the notice that the latest past pages to match a query would make.
func (h *Hub) Preview(ctx context.Context, query string) (Notice, error) {
	s := subjectOf(query)
	e, err := h.edition(ctx, topic{s, syndicate.Atom}, 0)
	if err != nil {
		return Notice{}, err
	}
	items, err := h.reread(e.Items)
	return newNotice("preview", "preview", s.Name, items), err
}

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
	// Waiting counts the deliveries in the queue, and Failures the failed attempts in a row.
	Waiting  int `json:"waiting"`
	Failures int `json:"failures"`
}

// Subscribers lists the webhooks and the subscriptions in force, the oldest first.
func (h *Hub) Subscribers() ([]Subscriber, error) {
	all, err := h.roster.all()
	if err != nil {
		return nil, err
	}
	list := []Subscriber{}
	err = h.store.View(func(tx *store.Tx) error {
		for _, sub := range all {
			lane, err := outbox.LaneOf(tx, sub.ID)
			if err != nil {
				return err
			}
			s := Subscriber{
				ID: sub.ID, Webhook: sub.Webhook, Topic: cmp.Or(sub.Self, h.root+sub.Topic.route(nil)), Callback: weburl.Origin(normal(sub.Callback)),
				Since: sub.Since, Expires: null.IfZero(sub.Expires), Waiting: lane.Waiting, Failures: lane.Failures,
			}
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
	ended, err := h.roster.remove(func(sub subscription) bool { return sub.ID == id })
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
	To  string `json:"to"`
	Try int    `json:"try"`
	// Outcome is delivered, failed, withdrawn or given up. Only a failed delivery is tried again.
	Outcome string  `json:"outcome"`
	Items   int     `json:"items"`
	Status  *int    `json:"status"`
	Problem *string `json:"problem"`
}

// Log returns the latest attempts, oldest first: for one id, or for all if that is empty.
func (h *Hub) Log(id string, limit int) ([]Attempt, error) {
	attempts := []Attempt{}
	err := h.store.View(func(tx *store.Tx) error {
		lines, err := outbox.Log(tx, id, limit)
		for _, l := range lines {
			attempts = append(attempts, Attempt{l.At, l.Delivery, l.To, l.Try, string(l.Outcome), l.Items, null.IfZero(l.Status), null.IfZero(l.Problem)})
		}
		return err
	})
	return attempts, err
}
