// Package guard keeps strangers from aiming our requests at private addresses.
//
// A name is resolved once and the addresses that passed are the ones dialled,
// so a name that changes its answer in between gains nothing.
package guard

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"code.dny.dev/ssrf"

	"freshet/internal/i18n"
)

// CASetting names the file of the authorities that are trusted beside the system's.
const CASetting = "crawl.ca_file"

const (
	dialTimeout  = 10 * time.Second
	maxAddresses = 4
)

// Network resolves and dials.
type Network interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

type system struct {
	net.Resolver
	net.Dialer
}

// Guard lets through public addresses and those in the allowed networks.
type Guard struct {
	allowed []netip.Prefix
	network Network
	// TLS says whose certificates to trust; nil is the system's roots. Set it before any request.
	TLS *tls.Config
	// Proxy, unless nil, carries the HTTP requests. Set it before any request.
	Proxy *Proxy
}

// New returns a guard over network, or over the machine's own if that is nil.
func New(allowed []netip.Prefix, network Network) *Guard {
	if network == nil {
		network = &system{}
	}
	return &Guard{allowed: allowed, network: network}
}

// Allowing returns a guard like g that lets through other private networks.
func (g *Guard) Allowing(allowed []netip.Prefix) *Guard {
	other := *g
	other.allowed = allowed
	return &other
}

// RefusedError means that a host leads only to private addresses.
type RefusedError struct {
	Host    string
	Address netip.Addr
}

func (e *RefusedError) Error() string { return e.Message().String() }

// Message implements i18n.Error.
func (e *RefusedError) Message() i18n.Message {
	if e.Host == e.Address.String() {
		return i18n.New("address.private", "host", e.Host)
	}
	return i18n.New("address.leads_to_private", "host", e.Host, "address", e.Address.String())
}

var public = ssrf.New()

// Private reports whether an address is anything but an ordinary one of the public internet.
func Private(address netip.Addr) bool {
	// The first two spare the library wording an error for each request to an intranet.
	return address.IsLoopback() || address.IsPrivate() || public.SafeAddr(address.Unmap().WithZone("")) != nil
}

// Local reports whether a host name is private on its face: localhost, or a private address written out.
func Local(hostname string) bool {
	addresses := literalAddresses(hostname)
	return len(addresses) > 0 && Private(addresses[0])
}

func literalAddresses(hostname string) []netip.Addr {
	if address, err := netip.ParseAddr(hostname); err == nil {
		return []netip.Addr{address}
	}
	if name := strings.TrimSuffix(hostname, "."); name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	return nil
}

// Resolve returns the addresses of a host that may be dialled, lowest first.
// Private ones are among them only if the operator has vouched for the host or allowed their network.
func (g *Guard) Resolve(ctx context.Context, hostname string, vouched bool) ([]netip.Addr, error) {
	found := literalAddresses(hostname)
	if found == nil {
		var err error
		if found, err = g.network.LookupNetIP(ctx, "ip", hostname); err != nil {
			return nil, err
		}
	}
	if len(found) == 0 {
		return nil, i18n.NewError("address.none", "host", hostname)
	}
	var passed []netip.Addr
	for _, address := range found {
		address = address.Unmap()
		allowed := slices.ContainsFunc(g.allowed, func(p netip.Prefix) bool { return p.Contains(address) })
		if vouched || allowed || !Private(address) {
			passed = append(passed, address)
		}
	}
	if passed == nil {
		return nil, &RefusedError{hostname, found[0].Unmap()}
	}
	slices.SortFunc(passed, netip.Addr.Compare)
	if len(passed) > maxAddresses { // the last is kept because it is IPv6, if any is
		passed = append(passed[:maxAddresses-1], passed[len(passed)-1])
	}
	return passed, nil
}

// Dial connects directly to the first that answers of the addresses that Resolve returned.
func (g *Guard) Dial(ctx context.Context, addresses []netip.Addr, port string) (net.Conn, error) {
	var first error
	for _, address := range addresses {
		attempt, cancel := context.WithTimeout(ctx, dialTimeout)
		conn, err := g.network.DialContext(attempt, "tcp", net.JoinHostPort(address.String(), port))
		cancel()
		if err == nil {
			return conn, nil
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}
