package crawl

import (
	"net/netip"

	"freshet/internal/cacerts"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/outbound"
)

func newGuard(cfg config.Config, network guard.Network) (g *guard.Guard, err error) {
	var allowed []netip.Prefix
	for _, network := range cfg.Crawl.AllowNetworks {
		allowed = append(allowed, network.Prefix)
	}
	g = guard.New(allowed, network)
	if g.Proxy, err = outbound.Proxy(cfg); err != nil {
		return nil, err
	}
	g.TLS, err = cacerts.Load(guard.CASetting, cfg.Path(cfg.Crawl.CAFile))
	return g, err
}
