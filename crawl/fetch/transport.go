package fetch

import (
	"context"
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
	"freshet/internal/weburl"
)

const (
	maxHeaderBytes = 256 << 10
	nameLifetime   = 5 * time.Minute
	accept         = "text/html, application/xhtml+xml, application/atom+xml, application/rss+xml, application/feed+json, */*;q=0.8"
)

var errTimeout = i18n.NewError("fetch.timeout", "limit", pace.Timeout.String())

type addressesKey struct{}

// newTransport dials only the addresses that came with the request. A proxy is left to the guard, which gives it those addresses.
func newTransport(g *guard.Guard) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, hostPort string) (net.Conn, error) {
			return g.Connect(ctx, hostPort, ctx.Value(addressesKey{}).([]netip.Addr))
		},
		TLSClientConfig:    g.TLS,
		DisableCompression: true, MaxResponseHeaderBytes: maxHeaderBytes, TLSHandshakeTimeout: pace.Timeout,
		MaxIdleConns: 2 * maxResponses, MaxIdleConnsPerHost: 8, IdleConnTimeout: 15 * time.Second,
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

type name struct {
	hostname string
	vouched  bool
}

type resolution struct {
	addresses []netip.Addr
	expires   time.Time
}

func (f *Fetcher) resolve(ctx context.Context, target string, vouched bool) ([]netip.Addr, error) {
	key := name{weburl.Hostname(target), vouched}
	f.mu.Lock()
	known := f.names[key]
	f.mu.Unlock()
	if time.Now().Before(known.expires) {
		return known.addresses, nil
	}
	if f.opts.Anonymous && !vouched && !f.opts.Intranet && !guard.Local(key.hostname) {
		return nil, ErrNoContact
	}
	addresses, err := f.opts.Guard.Resolve(ctx, key.hostname, vouched)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if _, refused := errors.AsType[*guard.RefusedError](err); refused {
		return nil, err
	}
	if err != nil {
		return nil, &UnreachableError{Origin: weburl.Origin(target), Cause: i18n.New("fetch.unresolved", "cause", i18n.FromError(err))}
	}
	for _, address := range addresses {
		if f.opts.Anonymous && !guard.Private(address) {
			return nil, ErrNoContact
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.names[key] = resolution{addresses, time.Now().Add(nameLifetime)}
	return addresses, nil
}

// exchange puts one request on the wire and reads its response. It returns the bytes of body that it read.
func (f *Fetcher) exchange(ctx context.Context, r Request, addresses []netip.Addr) (Response, int64, error) {
	ctx, stop := context.WithTimeoutCause(context.WithValue(ctx, addressesKey{}, addresses), pace.Timeout, errTimeout)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// When a kept connection breaks, net/http repeats the request at once, unseen by the pacer and the journal.
	var written atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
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
	for key, value := range map[string]string{
		"User-Agent": f.opts.UserAgent, "Accept": accept, "Accept-Encoding": "gzip, br",
		"If-None-Match": r.ETag, "If-Modified-Since": r.LastModified,
	} {
		if value != "" {
			request.Header.Set(key, value)
		}
	}
	if r.robotsFor == "" {
		maps.Copy(request.Header, r.Header.Clone())
	}

	jar, transport := r.identify(request), f.transport
	if r.signedIn() {
		transport = f.signedIn
	}
	var response Response
	var body countingReader
	answer, err := transport.RoundTrip(request)
	if err == nil {
		defer answer.Body.Close()
		response.Status, response.Header = answer.StatusCode, answer.Header
		jar.SetCookies(request.URL, answer.Cookies())
		body.ReadCloser, answer.Body = answer.Body, &body
		response.Body, err = readBody(ctx, answer, r)
	}
	if _, refused := errors.AsType[*FailedError](err); err == nil || refused {
		return response, body.bytes, err
	}
	if err = causeOf(ctx, err); errors.Is(err, errAgain) && r.Post == nil {
		return response, body.bytes, err
	}
	if told, ok := errors.AsType[i18n.Error](err); ok && told.Error() == err.Error() {
		return response, body.bytes, &FailedError{Cause: told.Message()}
	}
	return response, body.bytes, &FailedError{Cause: i18n.Plain(fmt.Sprintf("%.200s", cacerts.Explain(err, guard.CASetting)))}
}
