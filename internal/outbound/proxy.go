package outbound

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/textfile"
)

// Proxy returns the proxy in the settings, or nil if there is none.
func Proxy(cfg config.Config) (*guard.Proxy, error) {
	address, err := cfg.Crawl.ProxyURL()
	if address == nil {
		return nil, err
	}
	proxy := &guard.Proxy{URL: address, Username: cfg.Crawl.ProxyUsername, Bypass: cfg.Crawl.ProxyBypass}
	if proxy.Username != "" {
		if proxy.Password, err = textfile.ReadPrivateSecret(cfg.Path(cfg.Crawl.ProxyPasswordFile)); err != nil {
			return nil, fmt.Errorf("crawl.proxy_password_file: %w", err)
		}
	}
	return proxy, nil
}

// UseProxy routes a transport through the proxy in the settings, if there is one. It is for a server that the operator has named,
// which may have any address.
func UseProxy(transport *http.Transport, cfg config.Config) (err error) {
	g := guard.New(nil, nil)
	if g.Proxy, err = Proxy(cfg); g.Proxy == nil {
		return err
	}
	g.TLS, transport.Proxy = transport.TLSClientConfig.Clone(), nil
	transport.DialContext = func(ctx context.Context, _, hostPort string) (net.Conn, error) {
		hostname, _, err := net.SplitHostPort(hostPort)
		if err != nil {
			return nil, err
		}
		addresses, err := g.Resolve(ctx, hostname, true)
		if err != nil {
			return nil, err
		}
		return g.Connect(ctx, hostPort, addresses)
	}
	return nil
}
