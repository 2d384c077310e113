package fetch

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// ErrInClear means that credentials would have crossed a public network unencrypted, so nothing was sent.
var ErrInClear = i18n.NewError("signin.in_clear")

// Session makes a request signed in. It may make others first, and does so through the fetcher's Get.
type Session interface {
	Get(ctx context.Context, f *Fetcher, r Request) (Response, error)
}

// Identity is what a request shows to one origin, and to no other.
type Identity struct {
	Origin  string
	Header  http.Header
	Cookies Jar
}

// Post is a login form. It is sent once at most.
type Post struct {
	Values url.Values
	// Referer is the form's page.
	Referer string
	// Sending is called as the form is about to leave, and again if a worker's permit then lapses. An error holds it back.
	Sending func() error
}

// newHTTPRequest returns the request without our usual headers.
func (r Request) newHTTPRequest(ctx context.Context) (*http.Request, error) {
	if r.Post == nil {
		return http.NewRequestWithContext(ctx, http.MethodGet, r.URL, nil)
	}
	if !r.signedIn() {
		return nil, errors.New("a login form goes only to the origin of its credentials")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, strings.NewReader(r.Post.Values.Encode()))
	if err == nil { // sites check the last two against forged logins
		request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Origin": {r.Identity.Origin}, "Referer": {r.Post.Referer}}
	}
	return request, err
}

func (r Request) signedIn() bool {
	return r.Identity != nil && r.Identity.Origin == weburl.Origin(r.URL)
}

// identify adds the request's identity and cookies, and returns the jar for the response's.
func (r Request) identify(request *http.Request, now time.Time) *Jar {
	jar := r.cookies
	if r.signedIn() {
		jar = &r.Identity.Cookies
		maps.Copy(request.Header, r.Identity.Header)
	}
	// A cookie that the site has set replaces the operator's of that name.
	set := jar.cookies(request.URL, now)
	var pairs []string
	for pair := range strings.SplitSeq(request.Header.Get("Cookie"), ";") {
		name, _, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if name != "" && !slices.ContainsFunc(set, func(c *http.Cookie) bool { return c.Name == name }) {
			pairs = append(pairs, strings.TrimSpace(pair))
		}
	}
	if request.Header.Del("Cookie"); pairs != nil {
		request.Header.Set("Cookie", strings.Join(pairs, "; "))
	}
	for _, cookie := range set {
		request.AddCookie(cookie)
	}
	return jar
}
