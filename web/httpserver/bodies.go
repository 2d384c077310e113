package httpserver

import (
	"errors"
	"io"
	"net/http"
	"net/netip"
	"sync"
)

const (
	// maxBodyBytes lies above every route's own limit, so it holds only for a route that has set none.
	maxBodyBytes = 16 << 20
	// Each request may bring freeBodyBytes, enough for a form. What it brings beyond that counts against a budget that
	// all requests under way share. One visitor may hold only a part of it, or a few stalled uploads would block all others.
	freeBodyBytes    = 32 << 10
	sharedBodyBytes  = 64 << 20
	visitorBodyBytes = sharedBodyBytes / 4
)

var errNoRoom = errors.New("too many large requests are arriving at once")

// bodyLimits bounds the memory that requests take with their bodies: each alone, each visitor's, and all together.
type bodyLimits struct {
	next    http.Handler
	visitor func(*http.Request) netip.Addr

	mu    sync.Mutex
	total int64
	held  map[netip.Addr]int64
}

func (l *bodyLimits) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Body == http.NoBody {
		l.next.ServeHTTP(w, r)
		return
	}
	b := &body{ReadCloser: http.MaxBytesReader(w, r.Body, maxBodyBytes), answer: w, limits: l, visitor: l.visitor(r)}
	defer func() { l.charge(b.visitor, -b.charged()) }()
	limited := *r
	limited.Body = b
	l.next.ServeHTTP(w, &limited)
}

// charge adds to what a visitor holds, and reports whether that is still within the budget.
func (l *bodyLimits) charge(visitor netip.Addr, bytes int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total += bytes
	if l.held[visitor] += bytes; l.held[visitor] == 0 {
		delete(l.held, visitor)
	}
	return l.total <= sharedBodyBytes && l.held[visitor] <= visitorBodyBytes
}

type body struct {
	io.ReadCloser
	answer  http.ResponseWriter
	limits  *bodyLimits
	visitor netip.Addr
	read    int64
}

func (b *body) charged() int64 { return max(0, b.read-freeBodyBytes) }

func (b *body) Read(p []byte) (int, error) {
	before := b.charged()
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	if more := b.charged() - before; more == 0 || b.limits.charge(b.visitor, more) {
		return n, err
	}
	// The route would answer 400, and the sender would not retry. So answer 503 first, with a length that drops the route's text.
	header := b.answer.Header()
	header.Set("Retry-After", "30")
	header.Set("Content-Length", "0")
	header.Set("Connection", "close")
	b.answer.WriteHeader(http.StatusServiceUnavailable)
	return n, errNoRoom
}
