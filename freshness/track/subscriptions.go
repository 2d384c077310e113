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
	// A subscriber gets the pages that the key it came with may see, and a webhook those of its Groups.
	KeyID  string   `json:"key_id,omitempty"`
	Groups []string `json:"groups,omitempty"`
	// Nothing from before Since is announced. A webhook never Expires.
	Since   time.Time `json:"since"`
	Expires time.Time `json:"expires,omitzero"`
}

func (s subscription) lapsed(now time.Time) bool { return !s.Webhook && !now.Before(s.Expires) }

const fewSubscriptions = 3

var subscriptions = store.NewTable[subscription]("track.subscriptions")

// subscriptionIndex is the table of subscriptions, held in memory because every new page is checked against it.
// Its methods open transactions under its lock, so none may be called from inside one.
type subscriptionIndex struct {
	store   *store.Store
	matcher Matcher
	outbox  *outbox.Outbox
	// load reads the table, once. Each method that may be the first to run calls it.
	load func() error

	mu        sync.RWMutex
	byID      map[string]subscription
	byKey     map[string]string
	bySubject map[subject]map[string]bool
	// perSite and total count the subscriptions that are not webhooks.
	perSite map[string]int
	total   int
}

func newSubscriptionIndex(s *store.Store, m Matcher, o *outbox.Outbox) *subscriptionIndex {
	x := &subscriptionIndex{
		store: s, matcher: m, outbox: o,
		byID: map[string]subscription{}, byKey: map[string]string{}, bySubject: map[subject]map[string]bool{}, perSite: map[string]int{},
	}
	x.load = sync.OnceValue(func() error {
		x.mu.Lock()
		defer x.mu.Unlock()
		return s.View(func(tx *store.Tx) error {
			return subscriptions.Scan(tx, "", func(_ string, sub subscription) bool {
				x.add(sub)
				return true
			})
		})
	})
	return x
}

// checkQuery refuses a query that is past the limits of a search.
func (x *subscriptionIndex) checkQuery(s subject) error {
	const noQuery = "" // an id that no tracker has
	if s.Kind != tracker {
		return nil
	}
	defer x.matcher.Remove(noQuery)
	if err := x.matcher.Add(noQuery, s.Name); err != nil {
		return refuse(http.StatusBadRequest, "That cannot be tracked: %s.", err)
	}
	return nil
}

func (x *subscriptionIndex) add(sub subscription) {
	s := sub.Topic.subject
	if x.bySubject[s] == nil {
		x.bySubject[s] = map[string]bool{}
		if s.Kind == tracker {
			_ = x.matcher.Add(s.Name, s.Name) // it has passed check
		}
	}
	if !x.bySubject[s][sub.ID] {
		x.count(sub, 1)
	}
	x.byID[sub.ID], x.byKey[sub.Key], x.bySubject[s][sub.ID] = sub, sub.ID, true
}

func (x *subscriptionIndex) drop(sub subscription) {
	s := sub.Topic.subject
	delete(x.byID, sub.ID)
	delete(x.byKey, sub.Key)
	x.count(sub, -1)
	if delete(x.bySubject[s], sub.ID); len(x.bySubject[s]) == 0 {
		if delete(x.bySubject, s); s.Kind == tracker {
			x.matcher.Remove(s.Name)
		}
	}
}

func (x *subscriptionIndex) count(sub subscription, by int) {
	if sub.Webhook {
		return
	}
	site := siteOf(sub.Callback)
	x.total += by
	if x.perSite[site] += by; x.perSite[site] == 0 {
		delete(x.perSite, site)
	}
}

// withKey returns the subscription with a key, or the zero one.
func (x *subscriptionIndex) withKey(key string) (subscription, error) {
	err := x.load()
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.byID[x.byKey[key]], err
}

// checkRoom refuses a new subscription that would pass a limit.
func (x *subscriptionIndex) checkRoom(sub subscription, limits config.Hub) error {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.checkLimits(sub, limits)
}

func (x *subscriptionIndex) checkLimits(sub subscription, limits config.Hub) error {
	switch {
	case sub.Webhook || x.byKey[sub.Key] != "":
	// The last tenth is kept for sites with few subscriptions, so that a handful cannot fill the hub.
	case x.total >= limits.MaxSubscriptions,
		x.total >= limits.MaxSubscriptions-limits.MaxSubscriptions/10 && x.perSite[siteOf(sub.Callback)] >= fewSubscriptions:
		return refuse(http.StatusTooManyRequests, "This hub takes no more subscriptions. The feed can still be polled.")
	case x.perSite[siteOf(sub.Callback)] >= limits.MaxPerSite:
		return refuse(http.StatusTooManyRequests, "The callback's site has all the %d subscriptions that it may have.", limits.MaxPerSite)
	}
	return nil
}

// put adds a subscription, or renews the one with its key. That keeps its id and what is waiting for it.
func (x *subscriptionIndex) put(sub subscription, limits config.Hub) (subscription, error) {
	if err := x.load(); err != nil {
		return sub, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.checkLimits(sub, limits); err != nil {
		return sub, err
	}
	old, renewed := x.byID[x.byKey[sub.Key]]
	sub.ID = cmp.Or(old.ID, strings.ToLower(rand.Text()[:10]))
	if renewed && !old.lapsed(sub.Since) {
		sub.Since = old.Since
	}
	err := x.store.Update(func(tx *store.Tx) error { return subscriptions.Put(tx, sub.ID, sub) })
	if err == nil {
		if renewed && old.Topic.subject != sub.Topic.subject {
			x.drop(old)
		}
		x.add(sub)
	}
	return sub, err
}

// remove ends the subscriptions that are picked, with their waiting deliveries, and returns them.
func (x *subscriptionIndex) remove(pick func(subscription) bool) (ended []subscription, err error) {
	if err := x.load(); err != nil {
		return nil, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, sub := range x.byID {
		if pick(sub) {
			ended = append(ended, sub)
		}
	}
	if len(ended) == 0 {
		return nil, nil
	}
	err = x.store.Update(func(tx *store.Tx) error {
		for _, sub := range ended {
			if err := subscriptions.Delete(tx, sub.ID); err != nil {
				return err
			}
			if err := x.outbox.Cancel(tx, sub.ID); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, sub := range ended {
		x.drop(sub)
	}
	return ended, nil
}

func (x *subscriptionIndex) get(id string) (subscription, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	sub, ok := x.byID[id]
	return sub, ok
}

// all returns every subscription, the oldest first.
func (x *subscriptionIndex) all() ([]subscription, error) {
	err := x.load()
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.SortedFunc(maps.Values(x.byID), func(a, b subscription) int { return a.Since.Compare(b.Since) }), err
}

// subscribersOf returns the ids of the subscriptions to a subject that were in force at a moment, and still are.
func (x *subscriptionIndex) subscribersOf(s subject, at time.Time) (ids []string) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	now := time.Now()
	for id := range x.bySubject[s] {
		if sub := x.byID[id]; !sub.Since.After(at) && !sub.lapsed(now) {
			ids = append(ids, id)
		}
	}
	return ids
}

// matching returns the ids of the subscriptions to the trackers that match a page.
func (x *subscriptionIndex) matching(p page.Page, at time.Time) (ids []string) {
	for _, query := range x.matcher.Match(p) {
		ids = append(ids, x.subscribersOf(subject{tracker, query}, at)...)
	}
	return ids
}

func (x *subscriptionIndex) empty() bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return len(x.byID) == 0
}
