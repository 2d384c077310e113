package probe

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"time"

	"freshet/internal/page"
)

// tokenHeader carries a secret that is made at each start and goes nowhere but to our own listener.
const tokenHeader = "Freshet-Probe"

const searchTimeout = 10 * time.Second

func newClient(dial func(context.Context) (net.Conn, error)) *http.Client {
	return &http.Client{Timeout: searchTimeout, Transport: &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		DisableKeepAlives: true,
	}}
}

// finds reports whether a search by the public route returns the control page for a word, just as a visitor's would.
func (p *Probe) finds(ctx context.Context, word, route string) bool {
	request := searchRequest(ctx, word)
	request.Header.Set(tokenHeader, p.token)
	response, err := p.client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return hasHit(response.Body, p.opts.Config.PublicURL, route)
}

// FoundBy is the probe's search on a replica, which puts it straight to its own pages.
func FoundBy(ctx context.Context, pages http.Handler, publicURL, word, route string) bool {
	answer := httptest.NewRecorder()
	pages.ServeHTTP(answer, searchRequest(context.WithValue(ctx, ownRequestKey{}, true), word))
	return hasHit(answer.Body, publicURL, route)
}

func searchRequest(ctx context.Context, word string) *http.Request {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, page.ControlOrigin+"/api/v1/search?limit=100&q="+url.QueryEscape(word), nil) // the URL is well formed
	return request
}

func hasHit(body io.Reader, publicURL, route string) bool {
	type hit struct{ URL string }
	var answer struct{ Hits []hit }
	return json.NewDecoder(body).Decode(&answer) == nil && slices.Contains(answer.Hits, hit{strings.TrimRight(publicURL, "/") + route})
}

type ownRequestKey struct{}

// MarkOwnRequests marks the requests that this probe has made, for IsOwnRequest.
func (p *Probe) MarkOwnRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get(tokenHeader)), []byte(p.token)) == 1 {
			r = r.WithContext(context.WithValue(r.Context(), ownRequestKey{}, true))
		}
		next.ServeHTTP(w, r)
	})
}

// IsOwnRequest reports whether a request is the probe's, and so neither counted nor limited as a visitor's.
func IsOwnRequest(ctx context.Context) bool { return ctx.Value(ownRequestKey{}) != nil }
