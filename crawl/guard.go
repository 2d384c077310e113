package crawl

import (
	"fmt"
	"net/netip"

	"freshet/internal/cacerts"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/textfile"
)

func newGuard(cfg config.Config, network guard.Network) (g *guard.Guard, err error) {
	var allowed []netip.Prefix
	for _, network := range cfg.Crawl.AllowNetworks {
		allowed = append(allowed, network.Prefix)
	}
	g = guard.New(allowed, network)
	if g.Proxy, err = newProxy(cfg); err != nil {
		return nil, err
	}
	g.TLS, err = cacerts.Load(guard.CASetting, cfg.Path(cfg.Crawl.CAFile))
	return g, err
}

// newProxy returns nil if none is set.
func newProxy(cfg config.Config) (*guard.Proxy, error) {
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
