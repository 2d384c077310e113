package track

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"freshet/internal/guard"
	"freshet/internal/outbound"
	"freshet/internal/store"
)

// verifyRequests verifies the stored requests, side by side, but one at a time for one topic and callback.
func (h *Hub) verifyRequests(ctx context.Context) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	var mu sync.Mutex
	underWay := map[string]bool{}
	work := func(in pendingRequest) {
		err := h.verify(ctx, in)
		mu.Lock()
		defer mu.Unlock()
		if delete(underWay, in.Key); err == nil {
			h.requestStored.Notify() // a later request may have waited for this one
		} else if ctx.Err() == nil {
			slog.Error("could not store a subscription", "error", err)
		}
	}
	return repeat(ctx, "verify subscribers", h.requestStored, func(context.Context) error {
		mu.Lock()
		defer mu.Unlock()
		return h.store.View(func(tx *store.Tx) error {
			return pendingRequests.Scan(tx, "", func(key string, in pendingRequest) bool {
				if !underWay[key] {
					underWay[key] = true
					workers.Go(func() { work(in) })
				}
				return true
			})
		})
	})
}

// verify does what a request asks if its callback confirms it. Otherwise all stays as it was.
func (h *Hub) verify(ctx context.Context, in pendingRequest) error {
	in.Since = time.Now()
	in.Expires = in.Since.Add(in.Lease)
	if h.confirms(ctx, in) {
		h.limits.confirmed(in.Nonce)
		if err := h.grant(ctx, in); err != nil {
			return err
		}
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	return h.store.Update(func(tx *store.Tx) error {
		if stored, _, err := pendingRequests.Get(tx, in.Key); err != nil || stored.Nonce != in.Nonce {
			return err
		}
		return pendingRequests.Delete(tx, in.Key)
	})
}

func (h *Hub) confirms(ctx context.Context, in pendingRequest) bool {
	challenge := rand.Text()
	values := url.Values{"hub.mode": {in.Mode}, "hub.topic": {in.Asked}, "hub.challenge": {challenge}}
	if in.Mode == subscribe {
		values.Set("hub.lease_seconds", strconv.Itoa(int(in.Lease/time.Second)))
	}
	if in.Token != "" {
		values.Set("hub.verify_token", in.Token)
	}
	answer, err := h.ask(ctx, "verify", in.subscription, values)
	return err == nil && answer.OK() && strings.TrimSpace(string(answer.Body)) == challenge
}

func (h *Hub) grant(ctx context.Context, in pendingRequest) (err error) {
	if in.Mode == unsubscribe {
		_, err = h.subs.remove(func(sub subscription) bool { return sub.Key == in.Key })
		return err
	}
	_, err = h.subs.put(in.subscription, h.opts.Config)
	if full, ok := errors.AsType[*Refusal](err); ok {
		h.deny(ctx, in.subscription, full.Error())
		return nil
	}
	if in.Topic.Kind == document {
		h.documentSubscribed.Notify()
	}
	return err
}

// deny tells a subscriber, once, that it has no subscription. One who misses this finds out when it renews.
func (h *Hub) deny(ctx context.Context, sub subscription, reason string) {
	if !sub.Webhook && h.limits.waitForServer(ctx, sub.Callback) == nil {
		_, _ = h.ask(ctx, "deny", sub, url.Values{"hub.mode": {denied}, "hub.topic": {sub.Self}, "hub.reason": {reason}})
	}
}

// ask makes a GET of a callback, with parameters after its own.
func (h *Hub) ask(ctx context.Context, purpose string, sub subscription, values url.Values) (outbound.Response, error) {
	joint := "?"
	if strings.Contains(sub.Callback, "?") {
		joint = "&"
	}
	return h.call(ctx, sub, outbound.Request{Purpose: purpose, Method: http.MethodGet, URL: sub.Callback + joint + values.Encode()})
}

// call makes a request of a callback. Adding a private source lets us crawl it, but lets no stranger aim the hub at it.
func (h *Hub) call(ctx context.Context, sub subscription, r outbound.Request) (outbound.Response, error) {
	if !sub.Webhook {
		return h.callbackClient.Do(ctx, r)
	}
	r.Vouched = h.mayBePrivate(sub.Callback)
	return h.client.Do(ctx, r)
}

// mayBePrivate reports whether a URL that the operator gave may lead to a private address: its host is a local name or address, or a
// private source's.
func (h *Hub) mayBePrivate(address string) bool {
	return guard.Local(hostname(address)) || h.opts.Crawler.Origins.MayBePrivate(normal(address))
}

// sweep ends the subscriptions whose lease is over or whose key is revoked, and those to a feed that is no longer relayed.
func (h *Hub) sweep(ctx context.Context) error {
	now := time.Now()
	h.limits.forget(now)
	if _, err := h.subs.remove(func(sub subscription) bool { return sub.lapsed(now) }); err != nil {
		return err
	}
	all, err := h.subs.all()
	if err != nil {
		return err
	}
	reasons, keys := map[string]string{}, map[string]string{}
	for _, sub := range all {
		switch as, allowed, err := h.asSubscriber(ctx, sub); {
		case !allowed && err == nil:
			reasons[sub.ID], keys[sub.ID] = "The subscription needs a key that is in force.", sub.KeyID
		case allowed && sub.Topic.Kind == relay && (h.noLongerRelayed(sub.Topic.Name) || h.sight(as).Hides(sub.Topic.Name)):
			reasons[sub.ID], keys[sub.ID] = "The feed is no longer relayed.", sub.KeyID
		}
	}
	// It may have been renewed with another key meanwhile.
	ended, err := h.subs.remove(func(sub subscription) bool { return reasons[sub.ID] != "" && keys[sub.ID] == sub.KeyID })
	if err != nil {
		return err
	}
	var denials sync.WaitGroup
	for _, sub := range ended {
		denials.Go(func() { h.deny(ctx, sub, reasons[sub.ID]) })
	}
	denials.Wait()
	if err := h.deleteEndedRelays(); err != nil {
		return err
	}
	return h.opts.Crawler.Feeds.FillRelays(h.hasRelayed)
}
