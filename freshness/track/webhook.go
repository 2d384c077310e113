package track

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"freshet/freshness/internal/syndicate"
	"freshet/internal/guard"
	"freshet/internal/nullable"
	"freshet/internal/outbound"
	"freshet/internal/textfmt"
)

// WebhookBody is the body that a webhook gets.
type WebhookBody struct {
	// Text is the message that a chat service shows.
	Text string `json:"text"`
	// ID is the same in every attempt at one delivery.
	ID      string        `json:"id"`
	Tracker string        `json:"tracker"`
	Query   string        `json:"query"`
	Pages   []WebhookPage `json:"pages"`
}

// WebhookPage is a page of a WebhookBody. Every text is plain, and what is not known is null.
type WebhookPage struct {
	URL     string `json:"url"`
	Title   string `json:"title"`
	Summary string `json:"summary"`
	// Source is the feed that announced the page.
	Source     *string    `json:"source"`
	Published  *time.Time `json:"published"`
	Searchable time.Time  `json:"searchable"`
}

func newWebhookBody(id, tracker, query string, items []syndicate.Item) WebhookBody {
	n := WebhookBody{Text: chatText(query, items), ID: id, Tracker: tracker, Query: query, Pages: []WebhookPage{}}
	for _, item := range items {
		n.Pages = append(n.Pages, WebhookPage{item.URL, item.Title, item.Summary, nullable.IfZero(item.Source), nullable.IfZero(item.Published), item.Updated.UTC()})
	}
	return n
}

// chatText lists only the first few pages, since chat services refuse a long message.
func chatText(query string, items []syndicate.Item) string {
	const maxListed, maxTitle = 10, 200
	lines := []string{textfmt.Count(len(items), "new page")}
	if query != "" {
		lines[0] += " for " + outbound.DefuseForChat(shorten(query, maxTitle))
	}
	for _, item := range items[:min(len(items), maxListed)] {
		if item.Title != "" {
			lines = append(lines, outbound.DefuseForChat(shorten(item.Title, maxTitle)))
		}
		lines = append(lines, strings.ReplaceAll(item.URL, "](", "]%28")) // the rest of DefuseForChat would break the link
	}
	if more := len(items) - maxListed; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// Webhook is a tracker for the operator. An empty Query means all new pages. If Secret is empty, a random one is made.
type Webhook struct {
	Query, URL, Secret string
	// Groups are as in WebhookVisitor.
	Groups []string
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
	sub := subscription{Topic: topic{subject: subjectOf(w.Query)}, Callback: callback, Webhook: true, Groups: w.Groups, Since: time.Now()}
	sub.Key = keyOf("webhook "+sub.Topic.Name, callback)
	if err := h.subs.checkQuery(sub.Topic.subject); err != nil {
		return Added{}, err
	}
	// A name that does not resolve now may later, so only a refusal stops us.
	_, err = h.client.Guard.Resolve(ctx, hostname(callback), h.mayBePrivate(callback))
	if _, refused := errors.AsType[*guard.RefusedError](err); refused {
		return Added{}, fmt.Errorf("%w; give the webhook by that address, or add its network to crawl.allow_networks", err)
	}
	old, err := h.subs.withKey(sub.Key)
	if err != nil {
		return Added{}, err
	}
	sub.Secret = cmp.Or(w.Secret, old.Secret, rand.Text())
	sub, err = h.subs.put(sub, h.opts.Config)
	return Added{sub.ID, sub.Secret, old.ID != ""}, err
}

// Preview returns the body that the latest past pages to match a query would make, for ctx's visitor.
func (h *Hub) Preview(ctx context.Context, query string) (WebhookBody, error) {
	s := subjectOf(query)
	e, err := h.selectItems(ctx, topic{subject: s, Format: syndicate.Atom}, 0)
	if err != nil {
		return WebhookBody{}, err
	}
	items, err := h.reread(ctx, e.Items)
	return newWebhookBody("preview", "preview", s.Name, items), err
}
