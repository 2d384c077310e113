package admin

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"
)

func TestTheCookieIsGuardedAndSecureUnderHTTPS(t *testing.T) {
	for _, scheme := range []string{"http", "https"} {
		w := httptest.NewRecorder()
		newAuthenticator(nil, &url.URL{Scheme: scheme, Host: "example.org"}, "/find/admin").setSession(exchange{w: w}, "secret", time.Hour)
		c, err := http.ParseSetCookie(w.Header().Get("Set-Cookie"))
		if err != nil || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Secure != (scheme == "https") || c.Path != "/find/admin" || c.MaxAge != 3600 {
			t.Errorf("under %s: %v, %v", scheme, c, err)
		}
	}
}

// Over plain HTTP a browser sends only Origin, and a proxy may have rewritten Host.
func TestOnlyOurOwnOriginsMayPost(t *testing.T) {
	d := newAuthenticator(nil, &url.URL{Scheme: "http", Host: "Search.lan"}, home)
	for origin, ours := range map[string]bool{
		"http://search.lan": true, "http://127.0.0.1:8080": true,
		"http://search.lan:81": false, "http://blog.search.lan": false, "null": false,
	} {
		r := httptest.NewRequest(http.MethodPost, "http://127.0.0.1:8080/admin/build", nil)
		r.Header.Set("Origin", origin)
		if err := d.refuseOtherSites(r); (err == nil) != ours {
			t.Errorf("%s: %v", origin, err)
		}
	}
}
