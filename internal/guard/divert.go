package guard

import (
	"context"
	"net"
	"net/netip"
)

// divertedAddress is the "dummy address" of RFC 7600. It is private, and no real host has it.
var divertedAddress = netip.AddrFrom4([4]byte{192, 0, 0, 8})

// Divert routes every connection to one host name through dial, and never looks that name up. Call it before any request.
func (g *Guard) Divert(hostname string, dial func(context.Context) (net.Conn, error)) {
	g.network = diverted{g.network, hostname, dial}
}

type diverted struct {
	Network
	hostname string
	dial     func(context.Context) (net.Conn, error)
}

func (d diverted) LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error) {
	if host == d.hostname {
		return []netip.Addr{divertedAddress}, nil
	}
	return d.Network.LookupNetIP(ctx, network, host)
}

func (d diverted) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if target, _ := netip.ParseAddrPort(address); target.Addr() == divertedAddress {
		return d.dial(ctx)
	}
	return d.Network.DialContext(ctx, network, address)
}
