package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"sync/atomic"
	"time"

	"freshet/crawl/internal/pace"
	"freshet/internal/cacerts"
	"freshet/internal/guard"
	"freshet/internal/i18n"
)

const (
	accept = "text/html, application/xhtml+xml, application/atom+xml, application/rss+xml, application/feed+json, */*;q=0.8"
	// A request that fails this long after its time ran out has been standing still.
	stallMargin = time.Second
	// lastLook is how long a worker goes on reading before it breaks off a request.
	lastLook = time.Second
)

var errTimeout = i18n.NewError("fetch.timeout", "limit", pace.Timeout.String())

// exchange puts one request on the wire and reads its response. It returns the bytes of body that it read.
func (f *Fetcher) exchange(ctx context.Context, r Request, addresses []netip.Addr, permit Permit) (Response, int64, error) {
	age := permit.age()
	if age > beginWithin {
		return Response{}, 0, errLapsed
	}
	ctx, stop := permit.limit(context.WithValue(ctx, addressesKey{}, addresses), pace.Timeout-age)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// When a kept connection breaks, net/http repeats the request at once, unseen by the pacer and the journal.
	var written atomic.Bool
	gate := &gate{permit: permit}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn:      gate.guard,
		WroteHeaders: func() { written.Store(true) },
		GetConn: func(string) {
			if written.Load() {
				cancel(fmt.Errorf("%w: the connection was closed", errAgain))
			}
		},
	})
	request, err := r.newHTTPRequest(ctx)
	if err != nil {
		return Response{}, 0, &FailedError{i18n.FromError(err), true}
	}
	request.Header.Set("User-Agent", f.terms.UserAgent)
	request.Header.Set("Accept", accept)
	request.Header.Set("Accept-Encoding", "gzip, br")
	setValidators(request.Header, r.ETag, r.LastModified)
	maps.Copy(request.Header, r.Header.Clone())
	maps.Copy(request.Header, permit.Header)

	jar, transport := r.identify(request, f.transport.now()), f.transport.plain
	if r.signedIn() {
		transport = f.transport.signedIn
	}
	var response Response
	var body countingReader
	answer, err := transport.RoundTrip(request)
	if err == nil {
		defer answer.Body.Close()
		response.Status, response.Header = answer.StatusCode, answer.Header
		jar.set(request.URL, answer.Cookies(), f.transport.now())
		body.ReadCloser, answer.Body = answer.Body, &body
		response.Body, err = readBody(ctx, answer, r)
	}
	if _, refused := errors.AsType[*FailedError](err); err == nil || refused {
		return response, body.bytes, err
	}
	if err = causeOf(ctx, err); permit.age() > pace.Timeout+stallMargin {
		if err = errStalled; !gate.passed.Load() {
			return response, 0, errLapsed
		}
	}
	if errors.Is(err, errAgain) && r.Post == nil {
		return response, body.bytes, err
	}
	if r.Tentative && !gate.connected.Load() {
		return response, 0, fmt.Errorf("%w: %s", ErrNoConnection, describe(err))
	}
	return response, body.bytes, &FailedError{Cause: describe(err)}
}

// describe says why a request got no complete answer.
func describe(err error) i18n.Message {
	if told, ok := errors.AsType[i18n.Error](err); ok && told.Error() == err.Error() {
		return told.Message()
	}
	return i18n.Plain(fmt.Sprintf("%.200s", cacerts.Explain(err, guard.CASetting)))
}

// limit returns the context for a request that has so long left.
//
// A worker that wakes from a stall finds its time up, its job gone, and perhaps a 429 waiting in the socket. So its context ends only
// after it has run for another moment.
func (p Permit) limit(ctx context.Context, left time.Duration) (context.Context, context.CancelFunc) {
	if p.Age == nil {
		return context.WithTimeoutCause(ctx, left, errTimeout)
	}
	warning, endWarning := context.WithTimeoutCause(ctx, left-lastLook, errTimeout)
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(warning, func() {
		select {
		case <-time.After(lastLook):
			cancel(context.Cause(warning))
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		stop()
		endWarning()
		cancel(nil)
	}
}

func setValidators(header http.Header, etag, lastModified string) {
	if etag != "" {
		header.Set("If-None-Match", etag)
	}
	if lastModified != "" {
		header.Set("If-Modified-Since", lastModified)
	}
}

// countingReader counts the bytes of a body as they came, before decompression.
type countingReader struct {
	io.ReadCloser
	bytes int64
}

func (m *countingReader) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	m.bytes += int64(n)
	return n, err
}

// gate is a permit as its connection sees it.
type gate struct {
	permit Permit
	// connected says that the request has got a connection, TLS and all, and passed that it has written to it.
	connected, passed atomic.Bool
}

// gatedConn writes nothing once the permit of its request has run out. A timer would not do: in a process that wakes from a stall,
// it races with the write.
type gatedConn struct {
	net.Conn
	gate atomic.Pointer[gate]
}

func (c *gatedConn) Write(p []byte) (int, error) {
	if g := c.gate.Load(); g != nil {
		if g.permit.age() >= pace.Timeout {
			return 0, errTimeout
		}
		g.passed.Store(true)
	}
	return c.Conn.Write(p)
}

func (g *gate) guard(got httptrace.GotConnInfo) {
	g.connected.Store(true)
	conn := got.Conn
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	conn.(*gatedConn).gate.Store(g)
}
