package websub

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"freshet/freshness/internal/signature"
	"freshet/internal/weburl"
)

const (
	// maxPush is several times a feed of a hundred whole posts.
	maxPush = 8 << 20
	// Only maxLarge pushes are read past smallPush at once. A smaller one waits for nothing, so a hub that stalls cannot hold it up.
	smallPush    = 256 << 10
	maxLarge     = 8
	maxChallenge = 2048
)

// ServeHTTP answers a hub at a callback: a GET verifies or denies a request, and a POST is a push.
// The callback alone says which subscription is meant.
func (s *Subscriber) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	url, l := s.leaseAt(path.Base(r.URL.Path))
	switch {
	case r.Method == http.MethodPost:
		s.receive(w, r, url, l)
	case l.ID == "" || !sameURL(r.URL.Query().Get("hub.topic"), l.Self):
		http.Error(w, "we have asked for no such subscription", http.StatusNotFound)
	default:
		s.verify(w, r, url, l)
	}
}

// leaseAt returns a lease that has not ended, and its topic's URL.
func (s *Subscriber) leaseAt(id string) (string, lease) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	sub := s.byURL[s.urlByID[id]]
	if i := sub.find(id); i >= 0 && sub.Leases[i].Expires.After(time.Now()) {
		return sub.URL, sub.Leases[i]
	}
	return "", lease{}
}

// sameURL lets a hub spell a topic in its own way.
func sameURL(a, b string) bool {
	a, err := weburl.Normalize(a)
	b, _ = weburl.Normalize(b)
	return err == nil && a == b
}

func (s *Subscriber) verify(w http.ResponseWriter, r *http.Request, url string, l lease) {
	query, now := r.URL.Query(), time.Now()
	mode, challenge := query.Get("hub.mode"), query.Get("hub.challenge")
	var change func(*subscription)
	switch {
	case mode == "denied":
		challenge = ""
		change = func(sub *subscription) {
			sub.drop(l.ID)
			sub.Problem, sub.Next = "it has denied the subscription", now.Add(lastRetry)
			if sub.Tries = max(sub.Tries, 1); query.Get("hub.reason") != "" {
				sub.Problem += fmt.Sprintf(" (%.200q)", query.Get("hub.reason"))
			}
		}
	case challenge == "" || len(challenge) > maxChallenge:
	case mode == "unsubscribe" && l.State == leaving:
		change = func(sub *subscription) { sub.drop(l.ID) }
	case mode == "subscribe" && l.State != leaving: // an older hub verifies again unasked
		change = func(sub *subscription) {
			if i := sub.find(l.ID); i >= 0 && sub.Leases[i].State != leaving {
				sub.grant(i, leaseLength(query.Get("hub.lease_seconds")), now)
			}
		}
	}
	if change == nil {
		http.Error(w, "we have made no such request", http.StatusNotFound)
		return
	}
	if err := s.update(url, change); err != nil {
		answerNotStored(w, err)
		return
	}
	s.Wake()
	w.Header().Set("Content-Type", "application/octet-stream") // it echoes a stranger's text
	_, _ = io.WriteString(w, challenge)
}

func leaseLength(seconds string) time.Duration {
	n, err := strconv.ParseUint(strings.TrimSpace(seconds), 10, 32)
	if n == 0 || (err != nil && !errors.Is(err, strconv.ErrRange)) {
		return unnamedLease
	}
	return min(time.Duration(n)*time.Second, maxLease)
}

func (s *Subscriber) receive(w http.ResponseWriter, r *http.Request, url string, l lease) {
	signed := r.Header.Get(signature.Header)
	switch {
	case l.ID == "" || l.State == leaving:
		http.Error(w, "this subscription has ended", http.StatusGone)
		return
	case signed == "":
		http.Error(w, "this subscription has a secret, so a push needs "+signature.Header, http.StatusForbidden)
		return
	}
	limited := http.MaxBytesReader(w, r.Body, maxPush)
	body, err := io.ReadAll(io.LimitReader(limited, smallPush))
	if err == nil && len(body) == smallPush {
		if s.large.Acquire(r.Context(), 1) != nil {
			http.Error(w, "too many pushes at once", http.StatusTooManyRequests)
			return
		}
		defer s.large.Release(1)
		body, err = io.ReadAll(io.MultiReader(bytes.NewReader(body), limited))
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		http.Error(w, fmt.Sprintf("a push may have %d MiB; send only the new entries", maxPush>>20), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "the body broke off", http.StatusBadRequest)
		return
	}
	// A wrong signature gets the same answer as a right one, as older hubs require and so that a forger learns nothing.
	if signature.Valid(signed, l.Secret, body) {
		if err := s.opts.Crawler.Feeds.Pushed(r.Context(), url, r.Header.Get("Content-Type"), body); err != nil {
			answerNotStored(w, err)
			return
		}
	}
	w.WriteHeader(http.StatusAccepted)
}

func answerNotStored(w http.ResponseWriter, err error) {
	slog.Warn("a hub's message was not stored, and the hub is asked to repeat it", "error", err)
	w.Header().Set("Retry-After", "60")
	http.Error(w, "that could not be stored; try again", http.StatusServiceUnavailable)
}
