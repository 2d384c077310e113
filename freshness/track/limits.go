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
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

const (
	// A site gets at most maxUnconfirmed verification requests in one window without confirming them.
	maxUnconfirmed = 20
	window         = time.Minute
	// Many names may lead to one server, so verifications are limited for all sites together too.
	verificationRate, verificationBurst = 10, 200
	// Each visitor may have visitorUnconfirmed more in a window, so that strangers who exhaust the two limits above lock nobody out.
	// allVisitorsRate bounds these extra verifications in total; only thousands of networks together could reach it.
	visitorUnconfirmed                = 5
	allVisitorsRate, allVisitorsBurst = 200, 1000
	// Deliveries to one server, in a second, however many subscriptions it has.
	deliveryRate, deliveryBurst = 20, 100
	// Anyone may ping for a feed, so pings must not keep us fetching it at every turn that its host allows.
	pingEvery, pingBurst = 10 * time.Second, 30
)

// limits keep the hub from being used to flood anyone. They live in memory only.
type limits struct {
	shared, allVisitors *rate.Limiter
	pings               allowance.Limiter

	mu          sync.Mutex
	unconfirmed map[string][]verification // by account, and by visitor
	open        map[string]verification   // by nonce
	deliveries  map[string]*rate.Limiter
}

// verification is a request that its callback has not confirmed.
type verification struct {
	nonce, account, visitor string
	at                      time.Time
}

func newLimits() *limits {
	return &limits{
		shared:      rate.NewLimiter(verificationRate, verificationBurst),
		allVisitors: rate.NewLimiter(allVisitorsRate, allVisitorsBurst),
		pings:       allowance.Limiter{Every: pingEvery, Burst: pingBurst},
		unconfirmed: map[string][]verification{}, open: map[string]verification{},
		deliveries: map[string]*rate.Limiter{},
	}
}

// admit counts a verification against an account (the callback's site, or a subscription) and a visitor until it is confirmed.
func (l *limits) admit(nonce, account, visitor string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	v := verification{nonce, account, visitor, time.Now()}
	l.expire(account, v.at)
	l.expire(visitor, v.at)
	open := l.unconfirmed[account]
	if (len(l.unconfirmed[visitor]) < visitorUnconfirmed && l.allVisitors.Allow()) || (len(open) < maxUnconfirmed && l.shared.Allow()) {
		l.unconfirmed[account], l.unconfirmed[visitor], l.open[nonce] = append(open, v), append(l.unconfirmed[visitor], v), v
		return nil
	}
	wait := time.Second
	if len(open) >= maxUnconfirmed {
		wait += open[0].at.Add(window).Sub(v.at)
	}
	return &Refusal{http.StatusTooManyRequests, i18n.Plain("Too many requests are waiting for their callbacks to confirm them. Try again later."), wait}
}

func (l *limits) confirmed(nonce string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	v, ok := l.open[nonce]
	if !ok {
		return
	}
	delete(l.open, nonce)
	for _, key := range []string{v.account, v.visitor} {
		l.unconfirmed[key] = slices.DeleteFunc(l.unconfirmed[key], func(other verification) bool { return other.nonce == nonce })
	}
}

func (l *limits) expire(account string, now time.Time) {
	open := slices.DeleteFunc(l.unconfirmed[account], func(v verification) bool { return now.Sub(v.at) >= window })
	if l.unconfirmed[account] = open; len(open) == 0 {
		delete(l.unconfirmed, account)
	}
}

// waitForServer waits until a callback's server may have another delivery.
func (l *limits) waitForServer(ctx context.Context, callback string) error {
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
	maps.DeleteFunc(l.open, func(_ string, v verification) bool { return now.Sub(v.at) >= window })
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
	if address, err := netip.ParseAddr(host); err == nil {
		return allowance.Network(address)
	}
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}
