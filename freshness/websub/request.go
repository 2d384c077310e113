package websub

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"freshet/crawl"
	"freshet/internal/guard"
	"freshet/internal/outbound"
	"freshet/internal/weburl"
)

const (
	maxRedirects = 5
	// Before a renewal the topic is fetched again, since it may have changed its hub, unless it was fetched within freshTopic.
	freshTopic  = time.Hour
	refetchWait = time.Minute
)

// subscribe asks a hub for a new lease. Its error is the store's; the hub's becomes the subscription's problem.
func (s *Subscriber) subscribe(ctx context.Context, topic crawl.Topic, hub string) (pause time.Duration, err error) {
	sub, now := s.get(topic.URL), time.Now()
	if !s.due(sub, topic, now) {
		return 0, nil
	}
	if old, ok := sub.current(now); ok && now.Sub(topic.Visited) > freshTopic && sub.Fingerprint == s.fingerprint(topic) && !sub.Refetched {
		if _, err := s.opts.Crawler.Priority.Add([]string{topic.URL}, false); err != nil && !errors.Is(err, crawl.ErrBusy) {
			return 0, err
		}
		return 0, s.update(topic.URL, func(sub *subscription) {
			sub.Refetched, sub.Next = true, now.Add(min(refetchWait, old.Expires.Sub(now)/4))
		})
	}

	l := lease{
		ID: rand.Text(), Secret: rand.Text() + rand.Text(), Self: topic.Self, Hub: hub, Source: topic.Source,
		AllowPrivate: s.opts.Crawler.Origins.MayBePrivateFrom(topic.Source, hub), State: pending, Expires: now.Add(answerWithin),
	}
	l.Callback = strings.TrimRight(s.opts.PublicURL, "/") + CallbackPath + l.ID
	// The verification may come before the answer does.
	err = s.update(topic.URL, func(sub *subscription) {
		if sub.Fingerprint != s.fingerprint(topic) {
			sub.Fingerprint, sub.Tries, sub.Problem = s.fingerprint(topic), 0, ""
		}
		sub.Leases = append(sub.Leases[max(0, len(sub.Leases)+1-maxLeases):], l)
		sub.Hub, sub.Next, sub.Refetched = hub, now.Add(retryAfter(sub.Tries)), false
		sub.Tries++
	})
	if err != nil {
		return 0, err
	}
	pause, failure := s.sendRequest(ctx, "subscribe", l, url.Values{
		"hub.secret": {l.Secret}, "hub.lease_seconds": {strconv.Itoa(int(wantedLease.Seconds()))},
	})
	if failure == nil || ctx.Err() != nil {
		return 0, nil
	}
	return pause, s.update(topic.URL, func(sub *subscription) {
		if i := sub.find(l.ID); i >= 0 && sub.Leases[i].State == pending {
			sub.drop(l.ID)
			sub.Problem, sub.Next = failure.Error(), time.Now().Add(max(pause, time.Until(sub.Next)))
		}
	})
}

// unsubscribe asks once. A hub that does not listen is answered 410 at its next push.
func (s *Subscriber) unsubscribe(ctx context.Context, topicURL string, l lease) (pause time.Duration, err error) {
	err = s.update(topicURL, func(sub *subscription) {
		if i := sub.find(l.ID); i >= 0 {
			sub.Leases[i].State, sub.Leases[i].Expires = leaving, time.Now().Add(answerWithin)
		}
	})
	if err == nil {
		pause, _ = s.sendRequest(ctx, "unsubscribe", l, url.Values{})
	}
	return pause, err
}

// sendRequest posts a request to a lease's hub, and again wherever that redirects it. Its error is in plain words.
func (s *Subscriber) sendRequest(ctx context.Context, mode string, l lease, form url.Values) (pause time.Duration, err error) {
	form.Set("hub.mode", mode)
	form.Set("hub.topic", l.Self)
	form.Set("hub.callback", l.Callback)
	form.Set("hub.verify", "async") // PubSubHubbub 0.3 requires it, and later hubs ignore it
	hub := l.Hub
	for range maxRedirects + 1 {
		answer, err := s.post(ctx, mode, hub, s.opts.Crawler.Origins.MayBePrivateFrom(l.Source, hub) || (l.AllowPrivate && hub == l.Hub), form)
		if refused, ok := errors.AsType[*guard.RefusedError](err); ok {
			return 0, fmt.Errorf("it is not contacted, because %w; if the hub is yours, list its network in crawl.allow_networks", refused)
		}
		switch status := answer.Status; {
		case err != nil:
			return 0, err
		case answer.OK():
			return 0, nil
		case status/100 != 3 || status == http.StatusSeeOther || answer.Header.Get("Location") == "":
			return requestedPause(answer), fmt.Errorf("it answers %d %s", status, http.StatusText(status))
		}
		next, err := weburl.Resolve(hub, answer.Header.Get("Location"))
		if err != nil || (strings.HasPrefix(hub, "https:") && !strings.HasPrefix(next, "https:")) {
			return 0, errors.New("it redirects to an address that cannot be given our secret")
		}
		hub = next
	}
	return 0, fmt.Errorf("it redirects more than %d times", maxRedirects)
}

func (s *Subscriber) post(ctx context.Context, mode, hub string, vouched bool, form url.Values) (outbound.Response, error) {
	if guard.Local(weburl.Hostname(s.opts.PublicURL)) {
		addresses, err := s.client.Guard.Resolve(ctx, weburl.Hostname(hub), vouched)
		if err == nil && !guard.Private(addresses[0]) {
			return outbound.Response{}, errors.New("it is not asked, because it could not call us back; set public_url to an address that the internet reaches")
		}
	}
	return s.client.Do(ctx, outbound.Request{
		Purpose: mode, Method: http.MethodPost, URL: hub, Vouched: vouched, Body: []byte(form.Encode()),
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
	})
}

// requestedPause is the pause that a hub's refusal asks for.
func requestedPause(answer outbound.Response) time.Duration {
	if answer.Status == http.StatusTooManyRequests {
		return max(answer.RetryAfter(), time.Minute)
	}
	return answer.RetryAfter()
}
