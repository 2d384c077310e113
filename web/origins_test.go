package web

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"freshet/internal/config"
	"freshet/internal/rights"
)

// privateSites are the origins of an intranet. With none, every page is public.
type privateSites []string

func (p privateSites) AllPublic() (bool, error) { return len(p) == 0, nil }

func (p privateSites) HoldsOrigin(origin string, _ *rights.Hidden) (bool, error) {
	return slices.Contains(p, origin), nil
}

func TestOnlyItsOwnSitesMayReadAPrivateIndexThroughABrowser(t *testing.T) {
	intranet := func(allowed ...config.Origin) func(*Options) {
		return func(o *Options) { o.Exposure, o.Config.Web.AllowOrigins = privateSites{"http://wiki.corp"}, allowed }
	}
	public, private, open := newSite(t), newSite(t, intranet(config.Origin{Name: "https://portal.example"})), newSite(t, intranet(config.AnyOrigin))
	for _, c := range []struct {
		site         http.Handler
		host, origin string
		status       int
		allowed      string
	}{
		{public, "evil.example", "https://evil.example", 200, "*"},
		{private, "search.example", "https://evil.example", 200, ""},
		{private, "search.example", "null", 200, ""},
		{private, "SEARCH.example:8443", "http://wiki.corp", 200, "http://wiki.corp"},
		{private, "localhost:8080", "https://portal.example", 200, "https://portal.example"},
		{private, "[::1]:8080", "", 200, ""},
		{private, "10.0.0.5", "http://wiki.corp.evil.example", 200, ""},
		{private, "evil.example:8080", "", 421, ""},
		{open, "search.example", "https://evil.example", 200, "*"},
		{open, "evil.example", "", 421, ""},
	} {
		for _, path := range []string{"/api/v1/search?q=otter", "/status.json", "/track?q=otter", "/transparency.json", "/api/v1/openapi.json"} {
			request, answer := httptest.NewRequest(http.MethodGet, "http://"+c.host+path, nil), httptest.NewRecorder()
			request.Header.Set("Origin", c.origin)
			c.site.ServeHTTP(answer, request)
			if got := answer.Header().Get("Access-Control-Allow-Origin"); answer.Code != c.status || got != c.allowed {
				t.Errorf("%s from %q: %d, and %q may read it", request.URL, c.origin, answer.Code, got)
			}
			if c.status == 421 && !strings.Contains(answer.Body.String(), "public_url") {
				t.Errorf("%s is refused with %s", request.URL, answer.Body)
			}
		}
	}
}
