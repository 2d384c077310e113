// Package allowance limits how often something is done for each key, such as a site or a visitor.
package allowance

import (
	"maps"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// With more than sweepAbove keys, the buckets that are full are deleted.
const sweepAbove = 1000

// Limiter is a token bucket for each key: Burst tokens, and one more after each Every. It is safe for concurrent use.
type Limiter struct {
	Every time.Duration
	Burst int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

// Take spends one of a key's tokens, and reports whether there was one.
func (l *Limiter) Take(key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets == nil {
		l.buckets = map[string]*rate.Limiter{}
	}
	if l.buckets[key] == nil {
		if len(l.buckets) > sweepAbove {
			maps.DeleteFunc(l.buckets, func(_ string, b *rate.Limiter) bool { return b.Tokens() >= float64(l.Burst) })
		}
		l.buckets[key] = rate.NewLimiter(rate.Every(l.Every), l.Burst)
	}
	return l.buckets[key].Allow()
}

// Network returns the block of addresses that counts as one party: an IPv4 address, or a /48 of IPv6.
func Network(address netip.Addr) string {
	if address = address.Unmap(); address.Is6() {
		return netip.PrefixFrom(address.WithZone(""), 48).Masked().String()
	}
	return address.String()
}

// Visitor returns the Limiter key for a visitor's address. It cannot collide with a site's key.
func Visitor(address netip.Addr) string { return "from " + Network(address) }
