package web

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"freshet/internal/config"
	"freshet/internal/guard"
)

const (
	// proxyStreak is how many searches in a row must come from one address before weaker signs count.
	proxyStreak = 20
	proxyMemory = 24 * time.Hour
)

// ProxyDetector notices a reverse proxy behind which visitors cannot be told apart, and so share one rate limit.
// Believing the proxy unasked is no way out, since any visitor can send its header. The zero value is ready for use.
type ProxyDetector struct {
	mu     sync.Mutex
	last   netip.Addr
	streak int
	// listedWorks is set once a listed proxy has named a visitor.
	listedWorks bool

	remedy string
	seen   time.Time
}

// Problem says what is wrong and how to mend it, or returns "". It may name an address, so it is for the operator only.
func (p *ProxyDetector) Problem() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.seen) > proxyMemory {
		return ""
	}
	return "Visitors who come through a proxy all share one rate limit. " + p.remedy
}

func (p *ProxyDetector) observe(r *http.Request, listed []config.Network, public *url.URL) {
	peer := parseAddress(r.RemoteAddr)
	client, forwards := clientOf(r, listed)
	p.mu.Lock()
	defer p.mu.Unlock()
	if client != p.last {
		p.last, p.streak = client, 0
	}
	p.streak++
	p.listedWorks = p.listedWorks || client != peer
	// Somebody else has ended the TLS of a plain request, and a visitor from elsewhere cannot connect from loopback.
	proxied := isListed(peer, listed) || public.Scheme == "https" && r.TLS == nil || peer.IsLoopback() && !guard.Local(public.Hostname())
	switch {
	case forwards && guard.Private(client):
		p.report(fmt.Sprintf("Requests from %s name other visitors. If that is your proxy, add \"%[1]s\" to `trusted_proxies` under `[web]`, and restart.", client))
	case p.streak < proxyStreak:
	case forwards: // a public address may be a visitor's, and is not repeated
		p.report("Requests from a public address name other visitors. If that is your proxy or CDN, add its addresses to `trusted_proxies` under `[web]`, and restart.")
	case proxied && !p.listedWorks:
		p.report("Requests arrive without `X-Forwarded-For`. Have the proxy send it, and list the proxy in `trusted_proxies` under `[web]`.")
	}
}

func (p *ProxyDetector) report(remedy string) {
	if time.Since(p.seen) > proxyMemory {
		slog.Warn("visitors who come through a proxy all share one rate limit; `freshet status` says what to set in web.trusted_proxies")
	}
	p.remedy, p.seen = remedy, time.Now()
}
