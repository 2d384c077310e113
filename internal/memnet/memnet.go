// Package memnet connects clients to a server in the same process, without a socket.
package memnet

import (
	"context"
	"net"
	"net/netip"
	"sync"
)

// Listener accepts the connections that its own DialContext makes.
type Listener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

// Listen returns an open listener.
func Listen() *Listener { return &Listener{conns: make(chan net.Conn), closed: make(chan struct{})} }

// DialContext connects to the listener, whatever the address.
func (l *Listener) DialContext(ctx context.Context, _, _ string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.conns <- server:
		return client, nil
	case <-l.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *Listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *Listener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *Listener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }

// Internet is a crawler's network in tests that fake the clock, which a real socket would hold still.
// Every name seems to be a public host, and leads to the listener.
type Internet struct{ *Listener }

// LookupNetIP returns the same public address for every name. Nothing is ever sent to it.
func (Internet) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("11.0.0.1")}, nil
}
