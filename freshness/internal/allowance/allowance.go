// Package allowance limits how often something is done for each key, such as a site or a visitor.
package allowance

import (
	"maps"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// sweepAbove is the number of keys from which those with a full allowance are forgotten.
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

// Network names the addresses that one party has to choose from: an IPv4 address, or a /48 of IPv6.
func Network(address netip.Addr) string {
	if address = address.Unmap(); address.Is6() {
		return netip.PrefixFrom(address.WithZone(""), 48).Masked().String()
	}
	return address.String()
}

// Visitor is the key of a visitor's own allowance, which no site has.
func Visitor(address netip.Addr) string { return "from " + Network(address) }
