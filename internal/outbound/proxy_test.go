package outbound

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"freshet/internal/config"
)

func TestANamedServerIsReachedThroughTheProxy(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer proxy.Close()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for _, bypass := range [][]string{nil, {"private"}} {
		cfg, transport := config.Default(), &http.Transport{DisableKeepAlives: true}
		cfg.Crawl.Proxy, cfg.Crawl.ProxyBypass = proxy.URL, bypass
		if err := UseProxy(transport, cfg); err != nil {
			t.Fatal(err)
		}
		response, err := (&http.Client{Transport: transport}).Get(server.URL)
		if err == nil {
			response.Body.Close()
		}
		if refused := err != nil && strings.Contains(err.Error(), "the proxy refuses"); refused != (bypass == nil) {
			t.Errorf("bypassing %q gives %v", bypass, err)
		}
	}
}
