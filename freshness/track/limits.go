package track

import (
	"context"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"
	"golang.org/x/time/rate"

	"freshet/freshness/internal/allowance"
	"freshet/internal/weburl"
)

const (
	// A site that has not asked for them gets at most maxUnconfirmed verifications in a window.
	maxUnconfirmed = 20
	window         = time.Minute
	// Many names may lead to one server, so verifications are limited for all sites together too.
	verificationRate, verificationBurst = 10, 200
	// Deliveries to one server, in a second, however many subscriptions it has.
	deliveryRate, deliveryBurst = 20, 100
	// Anyone may ping for a feed, so pings must not keep us fetching it at every turn that its host allows.
	pingEvery, pingBurst = 10 * time.Second, 30
)

// limits keep the hub from being used to flood anyone. They live in memory only.
type limits struct {
	verifications *rate.Limiter
	pings         allowance.PerSite

	mu          sync.Mutex
	unconfirmed map[string][]time.Time
	deliveries  map[string]*rate.Limiter
}

func newLimits() *limits {
	return &limits{
		verifications: rate.NewLimiter(verificationRate, verificationBurst),
		pings:         allowance.PerSite{Every: pingEvery, Burst: pingBurst},
		unconfirmed:   map[string][]time.Time{}, deliveries: map[string]*rate.Limiter{},
	}
}

// admit counts a verification against an account until it is confirmed.
func (l *limits) admit(account string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	l.expire(account, now)
	wait := time.Second
	if open := l.unconfirmed[account]; len(open) >= maxUnconfirmed {
		wait += open[0].Add(window).Sub(now)
	} else if l.verifications.Allow() {
		l.unconfirmed[account] = append(open, now)
		return nil
	}
	return &Refusal{http.StatusTooManyRequests, "Too many requests are waiting for their callbacks to confirm them. Try again later.", wait}
}

func (l *limits) confirmed(account string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if open := l.unconfirmed[account]; len(open) > 0 {
		l.unconfirmed[account] = open[:len(open)-1]
	}
}

func (l *limits) expire(account string, now time.Time) {
	open := slices.DeleteFunc(l.unconfirmed[account], func(at time.Time) bool { return now.Sub(at) >= window })
	if l.unconfirmed[account] = open; len(open) == 0 {
		delete(l.unconfirmed, account)
	}
}

// turn waits until a callback's server may have another delivery.
func (l *limits) turn(ctx context.Context, callback string) error {
	host := weburl.Host(normal(callback))
	l.mu.Lock()
	if l.deliveries[host] == nil {
		l.deliveries[host] = rate.NewLimiter(deliveryRate, deliveryBurst)
	}
	limiter := l.deliveries[host]
	l.mu.Unlock()
	return limiter.Wait(ctx)
}

// forget drops what no longer limits anyone.
func (l *limits) forget(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for account := range l.unconfirmed {
		l.expire(account, now)
	}
	maps.DeleteFunc(l.deliveries, func(_ string, limiter *rate.Limiter) bool { return limiter.TokensAt(now) >= deliveryBurst })
}

// normal returns the normal form of an address that has been checked before.
func normal(address string) string {
	form, _ := weburl.Normalize(address)
	return form
}

func hostname(address string) string {
	return strings.TrimSuffix(weburl.Hostname(normal(address)), ".")
}

// siteOf is the registered domain or the IP address of a callback, since more names and ports cost a stranger nothing.
func siteOf(callback string) string {
	host := hostname(callback)
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}
