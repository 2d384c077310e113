package web

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"freshet/internal/config"
)

func TestRateLimitRefusesOneVisitorAndOnlyTheirSearches(t *testing.T) {
	s := newSite(t, func(o *Options) { o.Config.Web.RateLimit = 0.001 })
	for range minBurst {
		s.get("/api/v1/suggest?q=riv", http.StatusOK)
	}
	for range minBurst {
		s.get("/api/v1/search?q=river", http.StatusOK)
	}
	for _, target := range []string{"/api/v1/search?q=river", "/search?q=river", "/?q=river"} {
		if wait := s.get(target, http.StatusTooManyRequests).Header().Get("Retry-After"); wait == "" {
			t.Errorf("%s names no time to wait", target)
		}
	}
	for _, target := range []string{"/", "/healthz", "/status.json", "/bot"} {
		s.get(target, http.StatusOK)
	}
	other := httptest.NewRequest(http.MethodGet, "/search?q=river", nil)
	other.RemoteAddr = "198.51.100.7:1"
	if w := s.do(other); w.Code != http.StatusOK {
		t.Errorf("another visitor gets %d", w.Code)
	}
}

func TestWaitingAsLongAsToldIsEnough(t *testing.T) {
	l, now, visitor := newLimiter(0.4, nil), time.Now(), netip.MustParseAddr("192.0.2.1")
	for range minBurst {
		l.take(visitor, now)
	}
	if wait := l.take(visitor, now); wait != 3 {
		t.Errorf("told to wait %d s, want 3", wait)
	}
	if wait := l.take(visitor, now.Add(3*time.Second)); wait != 0 {
		t.Errorf("told to wait %d s more", wait)
	}
}

func TestLimiterIsBoundedAndRemembersWhoKeepsAsking(t *testing.T) {
	l, now, greedy := newLimiter(1, nil), time.Now(), netip.MustParseAddr("192.0.2.1")
	for range minBurst {
		l.take(greedy, now)
	}
	passer := netip.MustParseAddr("10.0.0.0")
	for i := range 5 * generationSize {
		passer = passer.Next()
		l.take(passer, now)
		if i%1000 == 0 && l.take(greedy, now) == 0 {
			t.Fatalf("%d other visitors renewed a spent allowance", i)
		}
	}
	if held := len(l.recent) + len(l.older); held > 2*generationSize {
		t.Errorf("%d visitors are held", held)
	}
}

func TestForwardedAddressIsBelievedOnlyFromOurProxies(t *testing.T) {
	l := newLimiter(1, []config.Network{{Prefix: netip.MustParsePrefix("10.0.0.0/8")}})
	for _, c := range []struct {
		peer      string
		forwarded []string
		want      string
	}{
		{"192.0.2.1:5", []string{"198.51.100.1"}, "192.0.2.1"},
		{"10.0.0.1:5", nil, "10.0.0.1"},
		{"10.0.0.1:5", []string{"198.51.100.1"}, "198.51.100.1"},
		{"10.0.0.1:5", []string{"203.0.113.9, 198.51.100.1, 10.0.0.2"}, "198.51.100.1"},
		{"10.0.0.1:5", []string{"203.0.113.9", "198.51.100.1:4711"}, "198.51.100.1"},
		{"10.0.0.1:5", []string{"203.0.113.9, unknown"}, "10.0.0.1"},
		{"[::ffff:10.0.0.1]:5", []string{"198.51.100.1"}, "198.51.100.1"},
		{"[2001:db8:1:2:3:4:5:6]:5", nil, "2001:db8:1:2::"},
	} {
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": c.forwarded}}
		if got := l.visitor(r).String(); got != c.want {
			t.Errorf("%s forwarding %q is taken for %s, want %s", c.peer, c.forwarded, got, c.want)
		}
	}
}

func FuzzAVisitorCannotNameThemselves(f *testing.F) {
	f.Add("10.0.0.1, [::1]:80,,x")
	var proxy config.Network
	if err := proxy.UnmarshalText([]byte("10.0.0.0/8")); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, forged string) {
		r := &http.Request{RemoteAddr: "10.0.0.1:999", Header: http.Header{"X-Forwarded-For": {forged + ", 192.0.2.7"}}}
		if got := Visitor(r, []config.Network{proxy}); got.String() != "192.0.2.7" {
			t.Errorf("the visitor is %s", got)
		}
	})
}
