package guard

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// maxProxyAnswer bounds the headers with which a proxy answers CONNECT.
const maxProxyAnswer = 64 << 10

// Proxy is an HTTP proxy for outbound requests.
//
// It is only ever asked for a tunnel to an address that the guard has passed, also for plain HTTP. Given a name, it would look that
// up again, and could get another answer.
type Proxy struct {
	URL                *url.URL
	Username, Password string
	// Bypass lists what is dialled directly: "private", addresses, ranges, and domains with their subdomains.
	Bypass []string
}

// carries reports whether a connection goes through the proxy, which may be nil.
func (p *Proxy) carries(hostname string, address netip.Addr) bool {
	return p != nil && address != divertedAddress && !slices.ContainsFunc(p.Bypass, func(entry string) bool {
		if network, err := netip.ParsePrefix(entry); err == nil {
			return network.Contains(address)
		}
		if entry == "private" {
			return Private(address)
		}
		domain := "." + strings.ToLower(strings.Trim(entry, "*."))
		return entry == address.String() || strings.HasSuffix("."+strings.TrimSuffix(hostname, "."), domain)
	})
}

// Connect is Dial for HTTP, which goes through the proxy if there is one. The addresses are those of the host in hostPort.
func (g *Guard) Connect(ctx context.Context, hostPort string, addresses []netip.Addr) (net.Conn, error) {
	hostname, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	var first error
	for _, address := range addresses {
		var conn net.Conn
		if g.Proxy.carries(strings.ToLower(hostname), address) {
			conn, err = g.tunnel(ctx, net.JoinHostPort(address.String(), port))
		} else {
			conn, err = g.Dial(ctx, []netip.Addr{address}, port)
		}
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

// StaysPrivate reports whether unencrypted bytes for a host would cross only private networks, on their way to the proxy too.
func (g *Guard) StaysPrivate(ctx context.Context, hostname string, addresses []netip.Addr) bool {
	if slices.ContainsFunc(addresses, func(a netip.Addr) bool { return g.Proxy.carries(hostname, a) }) && g.Proxy.URL.Scheme == "http" {
		ofProxy, _ := g.Resolve(ctx, g.Proxy.URL.Hostname(), true) // a proxy without an address is sent nothing
		addresses = slices.Concat(addresses, ofProxy)
	}
	return !slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !Private(a) })
}

// tunnel returns a connection to target through the proxy.
func (g *Guard) tunnel(ctx context.Context, target string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := g.dialProxy(ctx)
	if err != nil {
		return nil, fmt.Errorf("the proxy cannot be reached: %w", err)
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	if err = g.Proxy.connect(conn, target); !stop() {
		return nil, fmt.Errorf("the proxy opened no tunnel to %s: %w", target, ctx.Err())
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (g *Guard) dialProxy(ctx context.Context) (net.Conn, error) {
	u := g.Proxy.URL
	addresses, err := g.Resolve(ctx, u.Hostname(), true)
	if err != nil {
		return nil, err
	}
	conn, err := g.Dial(ctx, addresses, cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
	if err != nil || u.Scheme == "http" {
		return conn, err
	}
	secure := cmp.Or(g.TLS.Clone(), &tls.Config{})
	secure.ServerName = u.Hostname()
	return tls.Client(conn, secure), nil
}

func (p *Proxy) connect(conn net.Conn, target string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if p.Username != "" {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(p.Username+":"+p.Password)))
	}
	if err := request.Write(conn); err != nil {
		return fmt.Errorf("the proxy cannot be reached: %w", err)
	}
	// Nothing is lost in the buffer, since neither HTTP nor TLS has the server speak first.
	answer, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxProxyAnswer)), request) //nolint:bodyclose // its body is the tunnel
	if err != nil {
		return fmt.Errorf("the proxy's answer cannot be read: %w", err)
	}
	switch status := answer.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusProxyAuthRequired || status == http.StatusUnauthorized:
		return fmt.Errorf("the proxy answers %d; check crawl.proxy_username and crawl.proxy_password_file", status)
	case status == http.StatusForbidden:
		return fmt.Errorf("the proxy refuses a tunnel to %s; let it CONNECT there, or list the host in crawl.proxy_bypass", target)
	default:
		return fmt.Errorf("the proxy cannot reach %s, and answers %d", target, status)
	}
}
