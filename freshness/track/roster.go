package track

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/freshness/internal/outbox"
	"freshet/internal/config"
	"freshet/internal/page"
	"freshet/internal/store"
)

// subscription is a verified WebSub subscriber, or a webhook.
type subscription struct {
	// ID is random, so a log that names it says nothing of the query or the callback.
	ID string `json:"id"`
	// Key is the same for every spelling of one topic and one callback.
	Key   string `json:"key"`
	Topic topic  `json:"topic"`
	// Self is the topic's address as the subscriber knows it.
	Self     string `json:"self,omitempty"`
	Callback string `json:"callback"`
	Secret   string `json:"secret,omitempty"`
	Webhook  bool   `json:"webhook,omitempty"`
	// Nothing from before Since is announced. A webhook never Expires.
	Since   time.Time `json:"since"`
	Expires time.Time `json:"expires,omitzero"`
}

func (s subscription) lapsed(now time.Time) bool { return !s.Webhook && !now.Before(s.Expires) }

const fewSubscriptions = 3

var subscriptions = store.NewTable[subscription]("track.subscriptions")

// roster is the table of subscriptions, held in memory because every new page is checked against it.
// Its methods open transactions under its lock, so none may be called from inside one.
type roster struct {
	store   *store.Store
	matcher Matcher
	outbox  *outbox.Outbox
	// load reads the table, once. The methods that may be the first to be called do so.
	load func() error

	mu        sync.RWMutex
	byID      map[string]subscription
	byKey     map[string]string
	bySubject map[subject]map[string]bool
	// perSite and strangers count the subscriptions that are not webhooks.
	perSite   map[string]int
	strangers int
}

func newRoster(s *store.Store, m Matcher, o *outbox.Outbox) *roster {
	r := &roster{
		store: s, matcher: m, outbox: o,
		byID: map[string]subscription{}, byKey: map[string]string{}, bySubject: map[subject]map[string]bool{}, perSite: map[string]int{},
	}
	r.load = sync.OnceValue(func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		return s.View(func(tx *store.Tx) error {
			return subscriptions.Scan(tx, "", func(_ string, sub subscription) bool {
				r.enter(sub)
				return true
			})
		})
	})
	return r
}

// check refuses a query that is past the limits of a search.
func (r *roster) check(s subject) error {
	const noQuery = "" // an id that no tracker has
	if s.Kind != tracker {
		return nil
	}
	defer r.matcher.Remove(noQuery)
	if err := r.matcher.Add(noQuery, s.Name); err != nil {
		return refuse(http.StatusBadRequest, "That cannot be tracked: %s.", err)
	}
	return nil
}

func (r *roster) enter(sub subscription) {
	s := sub.Topic.subject
	if r.bySubject[s] == nil {
		r.bySubject[s] = map[string]bool{}
		if s.Kind == tracker {
			_ = r.matcher.Add(s.Name, s.Name) // it has passed check
		}
	}
	if !r.bySubject[s][sub.ID] {
		r.count(sub, 1)
	}
	r.byID[sub.ID], r.byKey[sub.Key], r.bySubject[s][sub.ID] = sub, sub.ID, true
}

func (r *roster) strike(sub subscription) {
	s := sub.Topic.subject
	delete(r.byID, sub.ID)
	delete(r.byKey, sub.Key)
	r.count(sub, -1)
	if delete(r.bySubject[s], sub.ID); len(r.bySubject[s]) == 0 {
		if delete(r.bySubject, s); s.Kind == tracker {
			r.matcher.Remove(s.Name)
		}
	}
}

func (r *roster) count(sub subscription, by int) {
	if sub.Webhook {
		return
	}
	site := siteOf(sub.Callback)
	r.strangers += by
	if r.perSite[site] += by; r.perSite[site] == 0 {
		delete(r.perSite, site)
	}
}

// withKey returns the subscription with a key, or the zero one.
func (r *roster) withKey(key string) (subscription, error) {
	err := r.load()
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byID[r.byKey[key]], err
}

// room refuses a new subscription that would pass a limit.
func (r *roster) room(sub subscription, limits config.Hub) error {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.full(sub, limits)
}

func (r *roster) full(sub subscription, limits config.Hub) error {
	switch {
	case sub.Webhook || r.byKey[sub.Key] != "":
	// The last tenth is kept for sites with few subscriptions, so that a handful cannot fill the hub.
	case r.strangers >= limits.MaxSubscriptions,
		r.strangers >= limits.MaxSubscriptions-limits.MaxSubscriptions/10 && r.perSite[siteOf(sub.Callback)] >= fewSubscriptions:
		return refuse(http.StatusTooManyRequests, "This hub takes no more subscriptions. The feed can still be polled.")
	case r.perSite[siteOf(sub.Callback)] >= limits.MaxPerSite:
		return refuse(http.StatusTooManyRequests, "The callback's site has all the %d subscriptions that it may have.", limits.MaxPerSite)
	}
	return nil
}

// put adds a subscription, or renews the one with its key. That keeps its id and what is waiting for it.
func (r *roster) put(sub subscription, limits config.Hub) (subscription, error) {
	if err := r.load(); err != nil {
		return sub, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.full(sub, limits); err != nil {
		return sub, err
	}
	old, renewed := r.byID[r.byKey[sub.Key]]
	sub.ID = cmp.Or(old.ID, strings.ToLower(rand.Text()[:10]))
	if renewed && !old.lapsed(sub.Since) {
		sub.Since = old.Since
	}
	err := r.store.Update(func(tx *store.Tx) error { return subscriptions.Put(tx, sub.ID, sub) })
	if err == nil {
		if renewed && old.Topic.subject != sub.Topic.subject {
			r.strike(old)
		}
		r.enter(sub)
	}
	return sub, err
}

// remove ends the subscriptions that are picked, with their waiting deliveries, and returns them.
func (r *roster) remove(pick func(subscription) bool) (ended []subscription, err error) {
	if err := r.load(); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, sub := range r.byID {
		if pick(sub) {
			ended = append(ended, sub)
		}
	}
	if len(ended) == 0 {
		return nil, nil
	}
	err = r.store.Update(func(tx *store.Tx) (err error) {
		for i := 0; i < len(ended) && err == nil; i++ {
			err = cmp.Or(subscriptions.Delete(tx, ended[i].ID), r.outbox.Cancel(tx, ended[i].ID))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, sub := range ended {
		r.strike(sub)
	}
	return ended, nil
}

func (r *roster) get(id string) (subscription, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	sub, ok := r.byID[id]
	return sub, ok
}

// all returns every subscription, the oldest first.
func (r *roster) all() ([]subscription, error) {
	err := r.load()
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.SortedFunc(maps.Values(r.byID), func(a, b subscription) int { return a.Since.Compare(b.Since) }), err
}

// followers returns the ids of the subscriptions to a subject that were in force at a moment, and still are.
func (r *roster) followers(s subject, at time.Time) (ids []string) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	now := time.Now()
	for id := range r.bySubject[s] {
		if sub := r.byID[id]; !sub.Since.After(at) && !sub.lapsed(now) {
			ids = append(ids, id)
		}
	}
	return ids
}

// tracking returns the ids of the subscriptions to the trackers that match a page.
func (r *roster) tracking(p page.Page, at time.Time) (ids []string) {
	for _, query := range r.matcher.Match(p) {
		ids = append(ids, r.followers(subject{tracker, query}, at)...)
	}
	return ids
}

func (r *roster) empty() bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.byID) == 0
}
