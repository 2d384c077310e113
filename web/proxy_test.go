package web

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"freshet/internal/config"
)

func TestOperatorIsToldOfAProxyThatHidesItsVisitors(t *testing.T) {
	const local, secure, visitor, cdn = "http://127.0.0.1:8080", "https://search.example", "93.184.216.34", "151.101.1.1"
	for name, c := range map[string]struct {
		public, peer, forwarded string
		searches                int
		want                    string
	}{
		"not listed":             {secure, "172.17.0.1", visitor, 1, `add "172.17.0.1" to`},
		"listed":                 {secure, "10.0.0.1", visitor, proxyStreak, ""},
		"a second one":           {secure, "10.0.0.1", visitor + ", 192.168.0.9", 1, `add "192.168.0.9" to`},
		"a CDN":                  {secure, "10.0.0.1", visitor + ", " + cdn, proxyStreak, "from a public address"},
		"a visitor's own header": {"http://search.example", cdn, visitor, proxyStreak - 1, ""},
		"it sends no header":     {secure, "127.0.0.1", "", proxyStreak, "without `X-Forwarded-For`"},
		"no proxy":               {local, "127.0.0.1", "", proxyStreak, ""},
		"no proxy, in public":    {"http://search.example", visitor, "", proxyStreak, ""},
	} {
		var watch ProxyDetector
		s := newSite(t, publicURL(c.public), func(o *Options) {
			o.Proxies, o.Config.Web.RateLimit = &watch, 100
			o.Config.Web.TrustedProxies = []config.Network{{Prefix: netip.MustParsePrefix("10.0.0.0/8")}}
		})
		for range c.searches {
			r := httptest.NewRequest(http.MethodGet, c.public+"/api/v1/search?q=otter", nil)
			r.RemoteAddr, r.Header["X-Forwarded-For"] = c.peer+":1", []string{c.forwarded}
			s.do(r)
		}
		got := watch.Problem()
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") || strings.Contains(got, visitor) || strings.Contains(got, cdn) {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}
