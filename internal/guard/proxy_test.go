package guard

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

// proxyOnly dials nothing but a test's own proxy, and notes what else it was asked for.
type proxyOnly struct {
	proxy  string
	direct string
}

func (n *proxyOnly) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("11.0.0.9")}, nil
}

func (n *proxyOnly) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if address != n.proxy {
		n.direct = address
		return nil, errors.New("not dialled")
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

func TestTheProxyIsGivenTheCheckedAddressAndNeverAName(t *testing.T) {
	asked := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.RequestURI + " " + r.Host
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer server.Close()
	for _, c := range []struct {
		host, address string
		bypassed      bool
	}{
		{"site.test", "11.0.0.1", false}, {"notcorp.test", "11.0.0.1", false},
		{"corp.test", "11.0.0.1", true}, {"Wiki.Corp.test", "11.0.0.1", true}, {"site.test", "12.0.0.1", true}, {"site.test", "10.0.0.1", true},
	} {
		network := &proxyOnly{proxy: server.Listener.Addr().String()}
		g := New(nil, network)
		g.Proxy = &Proxy{URL: &url.URL{Scheme: "http", Host: network.proxy}, Username: "bot", Password: "s3cret", Bypass: []string{"private", "*.corp.test", "12.0.0.0/8"}}
		_, err := g.Connect(t.Context(), c.host+":80", []netip.Addr{netip.MustParseAddr(c.address)})
		if (network.direct != "") != c.bypassed {
			t.Fatalf("%+v: dialled %q directly", c, network.direct)
		}
		if c.bypassed {
			continue
		}
		if got := <-asked; got != "CONNECT 11.0.0.1:80 11.0.0.1:80" || !strings.Contains(err.Error(), "proxy_username") || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%+v: the proxy was asked %q, and the error is %v", c, got, err)
		}
	}
}

func TestAPrivateHostBehindAPublicProxyIsNotPrivate(t *testing.T) {
	private := []netip.Addr{netip.MustParseAddr("10.0.0.1")}
	g := New(nil, &proxyOnly{})
	for proxy, want := range map[url.URL]bool{
		{Scheme: "http", Host: "public.test"}: false, {Scheme: "https", Host: "public.test"}: true, {Scheme: "http", Host: "10.0.0.2"}: true,
	} {
		if g.Proxy = (&Proxy{URL: &proxy}); g.StaysPrivate(t.Context(), "wiki.test", private) != want {
			t.Errorf("through %s it stays private: %v", &proxy, !want)
		}
		if g.StaysPrivate(t.Context(), "wiki.test", append(private, netip.MustParseAddr("11.0.0.1"))) {
			t.Errorf("through %s a host with a public address stays private", &proxy)
		}
	}
}
