package websub

import (
	"slices"
	"time"

	"freshet/crawl"
	"freshet/internal/store"
	"freshet/internal/timeutil"
)

const (
	// wantedLease is the default that the specification suggests. A lease longer than maxLease is treated as maxLease.
	wantedLease = 10 * 24 * time.Hour
	maxLease    = 30 * 24 * time.Hour
	// An older hub may name no lease.
	unnamedLease = 24 * time.Hour
	// answerWithin is how long a hub has to verify a request.
	answerWithin = time.Hour
	// A failed request is repeated after firstRetry, and then at growing intervals up to lastRetry.
	firstRetry = 15 * time.Second
	lastRetry  = 6 * time.Hour
	// maxLeases bounds the leases of one topic, however short a hub makes them.
	maxLeases = 8
)

// subscription is our leases and requests at the hubs of one topic.
type subscription struct {
	// URL is where the crawler fetches the topic.
	URL    string  `json:"url"`
	Leases []lease `json:"leases,omitempty"`
	// Next is when to ask a hub again. Tries counts the requests since one was verified, and Hub is the last one asked.
	Next  time.Time `json:"next,omitzero"`
	Tries int       `json:"tries,omitempty"`
	Hub   string    `json:"hub,omitempty"`
	// Fingerprint is our public URL, the topic's self link and its hubs at the last request. When it changes, a new request is due.
	Fingerprint string `json:"terms,omitempty"`
	// Refetched says that the topic has been fetched again for the renewal that is due.
	Refetched bool `json:"looked,omitempty"`
	// Since is from when we have been subscribed without a break.
	Since time.Time `json:"since,omitzero"`
	// Problem is why the last request came to nothing.
	Problem string `json:"problem,omitempty"`
}

// lease is one request to a hub. Each has its own callback and secret, so after a renewal the old leases stay valid until they
// expire.
type lease struct {
	ID       string `json:"id"`
	Callback string `json:"callback"`
	Secret   string `json:"secret"`
	Self     string `json:"self"`
	Hub      string `json:"hub"`
	Source   string `json:"source"`
	// AllowPrivate records that the hub may be at a private address, so that we can still unsubscribe after the source is dropped.
	AllowPrivate bool      `json:"vouched,omitempty"`
	State        state     `json:"state"`
	Expires      time.Time `json:"expires"`
}

type state string

const (
	pending state = "pending"
	active  state = "active"
	leaving state = "leaving"
)

var subscriptions = store.NewTable[subscription]("websub.subscriptions")

func (s subscription) find(id string) int {
	return slices.IndexFunc(s.Leases, func(l lease) bool { return l.ID == id })
}

func (s *subscription) drop(id string) {
	s.Leases = slices.DeleteFunc(s.Leases, func(l lease) bool { return l.ID == id })
}

// current returns the verified lease that lasts longest.
func (s subscription) current(now time.Time) (best lease, ok bool) {
	for _, l := range s.Leases {
		if l.State == active && l.Expires.After(now) && l.Expires.After(best.Expires) {
			best, ok = l, true
		}
	}
	return best, ok
}

// grant records a hub's verification, and sets the renewal for when a fifth of the lease is left.
func (s *subscription) grant(i int, length time.Duration, now time.Time) {
	if _, unbroken := s.current(now); !unbroken {
		s.Since = now
	}
	s.Leases[i].State, s.Leases[i].Expires = active, now.Add(length)
	best, _ := s.current(now)
	s.Next, s.Tries, s.Problem = now.Add(max(best.Expires.Sub(now)*4/5, time.Second)), 0, ""
}

// nextHub stays with a hub that works, and otherwise takes the topic's hubs in turn.
func (s subscription) nextHub(topic crawl.Topic) string {
	i := slices.Index(topic.Hubs, s.Hub)
	if i < 0 || s.Tries > 0 {
		i = (i + 1) % len(topic.Hubs)
	}
	return topic.Hubs[i]
}

func retryAfter(tries int) time.Duration { return timeutil.Doubled(firstRetry, 2*tries, lastRetry) }

// serves reports whether a lease is for a topic as it now stands.
func (l lease) serves(topic crawl.Topic) bool {
	return l.Self == topic.Self && slices.Contains(topic.Hubs, l.Hub)
}
