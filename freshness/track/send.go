package track

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"freshet/freshness/internal/outbox"
	"freshet/freshness/internal/signature"
	"freshet/freshness/internal/syndicate"
	"freshet/internal/outbound"
)

// deliveryHeader carries the id that every attempt at one delivery shares.
const deliveryHeader = "X-Freshet-Delivery"

// payload is a message as it is sent. One without items is not worth sending.
type payload struct {
	items  int
	header http.Header
	body   []byte
}

// send makes one attempt. The items are read now, so a page that was removed or closed while it waited is left out.
func (h *Hub) send(ctx context.Context, m outbox.Message) outbox.Attempt {
	if slices.Contains(h.outsideHubs, m.To) {
		return h.ping(ctx, m)
	}
	if sub, ok := h.subs.get(m.To); ok && !sub.Webhook {
		if err := h.limits.waitForServer(ctx, sub.Callback); err != nil {
			return attemptOf(0, outbound.Response{}, err)
		}
	}
	sub, ok := h.subs.get(m.To) // it may have ended, or changed its secret, while it waited for its turn
	if !ok || sub.lapsed(time.Now()) {
		return outbox.Attempt{Outcome: outbox.Withdrawn, Problem: "the subscription has ended"}
	}
	p, err := h.buildPayload(ctx, sub, m)
	if err != nil {
		// The cause is left out, for it may quote the query.
		return outbox.Attempt{Outcome: outbox.Failed, Problem: "the feed could not be read; see `freshet doctor`"}
	}
	if p.items == 0 {
		return outbox.Attempt{Outcome: outbox.Withdrawn, Problem: "its pages have been removed, or the subscriber may no longer see them"}
	}
	if p.header.Set(deliveryHeader, m.ID); sub.Secret != "" {
		p.header.Set(signature.Header, signature.Sign(sub.Secret, p.body))
	}
	answer, err := h.call(ctx, sub, outbound.Request{
		Purpose: "deliver", Method: http.MethodPost, URL: sub.Callback, Header: p.header, Body: p.body,
	})
	if answer.Status == http.StatusGone && !sub.Webhook {
		if _, err = h.subs.remove(func(other subscription) bool { return other.ID == sub.ID }); err == nil {
			return outbox.Attempt{Outcome: outbox.Withdrawn, Items: p.items, Status: answer.Status, Problem: "the subscriber ended the subscription"}
		}
	}
	return attemptOf(p.items, answer, err)
}

func attemptOf(items int, answer outbound.Response, err error) outbox.Attempt {
	attempt := outbox.Attempt{Outcome: outbox.Failed, Items: items, Status: answer.Status, RetryAfter: answer.RetryAfter()}
	switch {
	case answer.OK():
		attempt.Outcome = outbox.Delivered
	case err != nil:
		attempt.Problem = fmt.Sprintf("%.200s", err)
	case answer.Status/100 == 3:
		attempt.Problem = "a redirect is not followed"
	}
	return attempt
}

func (h *Hub) buildPayload(ctx context.Context, sub subscription, m outbox.Message) (payload, error) {
	t, read := sub.Topic, h.readPages
	ctx, allowed, err := h.asSubscriber(ctx, sub)
	if !allowed || t.Kind == relay && h.sight(ctx).Hides(t.Name) {
		return payload{}, err
	}
	contentType := t.Format.ContentType()
	switch t.Kind {
	case document:
		return h.documentPayload(ctx, sub)
	case relay:
		o, err := relayedFeeds.Load(h.store, t.Name)
		if read = h.readEntries; err != nil {
			return payload{}, err
		}
		if t.Format == "" {
			t.Format, contentType = o.Format, o.ContentType
		}
	}
	items, err := read(ctx, m.Items)
	if slices.Reverse(items); err != nil || len(items) == 0 {
		return payload{}, err
	}
	if sub.Webhook {
		body, err := json.Marshal(newWebhookBody(m.ID, sub.ID, t.Name, items))
		return payload{len(items), http.Header{"Content-Type": {"application/json"}}, body}, err
	}
	feed, err := h.feedWith(ctx, t, items)
	if err != nil {
		return payload{}, err
	}
	if feed.Self = sub.Self; sub.Topic.Format == "" {
		feed.Hubs = feed.Hubs[:1] // the outside hubs know only our copy
	}
	body, err := feed.Write(t.Format)
	return payload{len(items), http.Header{"Content-Type": {contentType}, "Link": {feed.Link()}}, body}, err
}

// feedWith returns a feed of the new items. Where WebSub wants all of a topic's content, it returns that, and any new item that it lacks.
func (h *Hub) feedWith(ctx context.Context, t topic, newItems []syndicate.Item) (syndicate.Feed, error) {
	if t.Format.Partial() {
		feed, err := h.emptyFeed(t)
		feed.Items = newItems
		return feed, err
	}
	e, err := h.selectItems(ctx, t, 0)
	if err != nil {
		return syndicate.Feed{}, err
	}
	feed, err := e.read(ctx)
	for _, item := range newItems {
		if !slices.ContainsFunc(feed.Items, func(other syndicate.Item) bool { return other.ID == item.ID }) {
			feed.Items = append(feed.Items, item)
		}
	}
	return feed, err
}

func (h *Hub) documentPayload(ctx context.Context, sub subscription) (payload, error) {
	read := h.opts.Documents[sub.Topic.Name]
	if read == nil {
		return payload{}, nil
	}
	body, err := read(ctx)
	links := syndicate.Feed{Self: sub.Self, Hubs: h.hubsOf(sub.Topic.subject)}
	return payload{1, http.Header{"Content-Type": {syndicate.Atom.ContentType()}, "Link": {links.Link()}}, body}, err
}

// ping tells an outside hub that topics have changed. Hubs differ in the parameter that they read, so both are sent.
func (h *Hub) ping(ctx context.Context, m outbox.Message) (attempt outbox.Attempt) {
	topics := slices.Compact(slices.Sorted(slices.Values(m.Items)))
	topics = slices.DeleteFunc(topics, func(address string) bool { // a relayed feed may have been closed meanwhile
		feed, isRelay := relayedBy(strings.TrimPrefix(address, h.root))
		return isRelay && h.strangersSight().Hides(feed)
	})
	if len(topics) == 0 {
		return outbox.Attempt{Outcome: outbox.Withdrawn, Problem: "its feeds are no longer public"}
	}
	for _, topic := range topics {
		answer, err := h.client.Do(ctx, outbound.Request{
			Purpose: "ping", Method: http.MethodPost, URL: m.To, Vouched: h.mayBePrivate(m.To),
			Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
			Body:   []byte(url.Values{"hub.mode": {publish}, "hub.url": {topic}, "hub.topic": {topic}}.Encode()),
		})
		this := attemptOf(len(topics), answer, err)
		// A hub may refuse a topic that nobody there follows. That is no reason to ask again, or to withhold the rest.
		if answer.Status/100 == 4 && answer.Status != http.StatusTooManyRequests {
			this.Outcome, this.Problem = outbox.Withdrawn, "the hub refused the ping"
			attempt = cmp.Or(attempt, this)
		} else if attempt = this; this.Outcome == outbox.Failed {
			break
		}
	}
	return attempt
}
