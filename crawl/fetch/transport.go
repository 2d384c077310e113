package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"math"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"freshet/crawl/internal/pace"
	"freshet/internal/guard"
)

const (
	maxHeaderBytes = 256 << 10
	nameLifetime   = 5 * time.Minute
)

// Transport is what the fetchers of one process share: connections, resolved names, and the memory for bodies.
type Transport struct {
	guard *guard.Guard
	now   func() time.Time
	// signedIn keeps connections of its own, so that none was dialled to an address that credentials must not go to.
	plain, signedIn *http.Transport
	budget          budget

	mu    sync.Mutex
	names map[name]resolution
	// swept is when names was last emptied.
	swept time.Time
}

type name struct {
	hostname string
	vouched  bool
}

type resolution struct {
	addresses []netip.Addr
	expires   time.Time
}

// NewTransport returns a worker's. Cookies and certificates expire by now, which is the Authority's clock.
//
// A worker takes its memory before it asks for a turn, so a limit on responses would be used up by those who wait. The number of its
// jobs is the limit.
func NewTransport(g *guard.Guard, now func() time.Time) *Transport {
	secure := cmp.Or(g.TLS.Clone(), &tls.Config{})
	secure.Time = now
	return newTransport(g, secure, now, math.MaxInt32)
}

func newTransport(g *guard.Guard, secure *tls.Config, now func() time.Time, responses int64) *Transport {
	return &Transport{
		guard: g, now: now, plain: newHTTPTransport(g, secure), signedIn: newHTTPTransport(g, secure),
		budget: newBudget(responses), names: map[name]resolution{},
	}
}

// Fetcher returns one that gets its permits from turns.
func (t *Transport) Fetcher(turns Turns, terms Terms) *Fetcher {
	return &Fetcher{turns: turns, terms: terms, transport: t}
}

// Close drops the idle connections.
func (t *Transport) Close() {
	t.plain.CloseIdleConnections()
	t.signedIn.CloseIdleConnections()
}

type addressesKey struct{}

// newHTTPTransport dials only the addresses that came with the request. A proxy is left to the guard, which gives it those addresses.
func newHTTPTransport(g *guard.Guard, secure *tls.Config) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, hostPort string) (net.Conn, error) {
			conn, err := g.Connect(ctx, hostPort, ctx.Value(addressesKey{}).([]netip.Addr))
			if err != nil {
				return nil, err
			}
			return &gatedConn{Conn: conn}, nil
		},
		TLSClientConfig:    secure,
		DisableCompression: true, MaxResponseHeaderBytes: maxHeaderBytes, TLSHandshakeTimeout: pace.Timeout,
		MaxIdleConns: 2 * maxResponses, MaxIdleConnsPerHost: 8, IdleConnTimeout: 15 * time.Second,
	}
}

func (t *Transport) resolve(ctx context.Context, hostname string, vouched bool) ([]netip.Addr, error) {
	key := name{hostname, vouched}
	t.mu.Lock()
	known := t.names[key]
	t.mu.Unlock()
	if time.Now().Before(known.expires) {
		return known.addresses, nil
	}
	addresses, err := t.guard.Resolve(ctx, hostname, vouched)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.swept) > time.Hour {
		t.names, t.swept = map[name]resolution{}, time.Now()
	}
	t.names[key] = resolution{addresses, time.Now().Add(nameLifetime)}
	return addresses, nil
}

func (t *Transport) forgetNames() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.names)
}
