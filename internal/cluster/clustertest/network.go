package clustertest

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
)

// FreeAddress returns a loopback address for a process that may be started again on it. The port lies below those that the system
// hands out, so no other test's connection takes it meanwhile, and a lock on its UDP twin keeps other callers off it.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range 1000 {
		address := fmt.Sprintf("127.0.0.1:%d", 10000+rand.IntN(9000))
		lock, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = lock.Close() })
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

// Link is a way to the servers that a test can cut.
type Link struct {
	// Addresses lead to the servers, one to each.
	Addresses []string

	mu   sync.Mutex
	cut  bool
	open []net.Conn
}

// NewLink returns a link that is whole.
func (s *Servers) NewLink() *Link {
	s.t.Helper()
	l := &Link{}
	s.t.Cleanup(l.Cut)
	for _, n := range s.Nodes {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			s.t.Fatal(err)
		}
		s.t.Cleanup(func() { _ = listener.Close() })
		l.Addresses = append(l.Addresses, listener.Addr().String())
		go func() {
			for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
				go l.relay(client, n.Address)
			}
		}()
	}
	return l
}

func (l *Link) relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	l.mu.Lock()
	cut := l.cut
	if !cut {
		l.open = append(l.open, client, server)
	}
	l.mu.Unlock()
	if !cut {
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		_, _ = io.Copy(client, server)
	}
}

// Cut ends every connection, and lets no new one through until Mend.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.open {
		_ = conn.Close()
	}
	l.cut, l.open = true, nil
}

// Mend lets connections through again.
func (l *Link) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = false
}
