package httpserver

import (
	"errors"
	"io"
	"net/http"
	"sync/atomic"
)

const (
	// maxBodyBytes lies above every route's own limit, so it holds only for a route that has set none.
	maxBodyBytes = 16 << 20
	// Each request may bring a form's worth. Beyond that, all that are under way share one allowance.
	ownBodyBytes    = 32 << 10
	sharedBodyBytes = 64 << 20
)

var errNoRoom = errors.New("too many large requests are arriving at once")

// bodyLimits bounds the memory that requests take with their bodies, each alone and all together.
type bodyLimits struct {
	next   http.Handler
	shared atomic.Int64
}

func (l *bodyLimits) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Body == http.NoBody {
		l.next.ServeHTTP(w, r)
		return
	}
	b := &body{ReadCloser: http.MaxBytesReader(w, r.Body, maxBodyBytes), answer: w, shared: &l.shared}
	defer func() { l.shared.Add(-b.drawn()) }()
	limited := *r
	limited.Body = b
	l.next.ServeHTTP(w, &limited)
}

type body struct {
	io.ReadCloser
	answer http.ResponseWriter
	shared *atomic.Int64
	read   int64
}

func (b *body) drawn() int64 { return max(0, b.read-ownBodyBytes) }

func (b *body) Read(p []byte) (int, error) {
	before := b.drawn()
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	if more := b.drawn() - before; more == 0 || b.shared.Add(more) <= sharedBodyBytes {
		return n, err
	}
	// The route would blame the sender, who would not try again. So we answer first, and leave no room for its words.
	header := b.answer.Header()
	header.Set("Retry-After", "30")
	header.Set("Content-Length", "0")
	header.Set("Connection", "close")
	b.answer.WriteHeader(http.StatusServiceUnavailable)
	return n, errNoRoom
}
