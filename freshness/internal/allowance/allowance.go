// Package allowance limits how often something is done to a site, whoever asks for it.
package allowance

import (
	"maps"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// sweepAbove is the number of sites from which those with a full allowance are forgotten.
const sweepAbove = 1000

// PerSite gives each site Burst turns at once, and one more after each Every. It is safe for concurrent use.
type PerSite struct {
	Every time.Duration
	Burst int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

// Take spends one of a site's turns, and reports whether there was one.
func (p *PerSite) Take(site string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.buckets == nil {
		p.buckets = map[string]*rate.Limiter{}
	}
	if p.buckets[site] == nil {
		if len(p.buckets) > sweepAbove {
			maps.DeleteFunc(p.buckets, func(_ string, b *rate.Limiter) bool { return b.Tokens() >= float64(p.Burst) })
		}
		p.buckets[site] = rate.NewLimiter(rate.Every(p.Every), p.Burst)
	}
	return p.buckets[site].Allow()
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
