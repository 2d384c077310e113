// Package httpserver serves HTTP so that no client, however slow, greedy or numerous, holds anything for long.
package httpserver

import (
	"container/list"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"syscall"
	"time"
)

const (
	headerTimeout  = 10 * time.Second
	requestTimeout = 30 * time.Second
	answerTimeout  = 30 * time.Second
	idleTimeout    = 2 * time.Minute
	stopTimeout    = 2 * time.Second
	// The longest query, percent-encoded, is 48 KB.
	maxHeaderBytes = 128 << 10
)

// Serve answers until ctx ends, then lets the requests in flight finish. Visitor tells whom a request is from.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, maxConnections int, visitor func(*http.Request) netip.Addr) error {
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) == nil { // the store, the journals and the crawl need the other half
		maxConnections = int(min(uint64(maxConnections), files.Cur/2))
	}
	open := connections{most: maxConnections, places: map[net.Conn]*list.Element{}}
	server := &http.Server{
		Handler:           &bodyLimits{next: handler, visitor: visitor, held: map[netip.Addr]int64{}},
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		WriteTimeout:      answerTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ConnState:         open.note,
		// net/http's own messages name the visitor's address.
		ErrorLog: log.New(io.Discard, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve the pages: %w", err)
	case <-ctx.Done():
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if server.Shutdown(last) != nil {
		return server.Close()
	}
	return nil
}

// connections makes room for each newcomer by closing the connection that has gone longest without beginning
// or finishing a request. Refusing the newcomer instead would let idlers lock everyone out.
type connections struct {
	most int

	mu     sync.Mutex
	order  list.List
	places map[net.Conn]*list.Element
}

func (c *connections) note(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch place := c.places[conn]; {
	case state == http.StateNew:
		if len(c.places) >= c.most {
			stalest := c.order.Front().Value.(net.Conn)
			c.forget(stalest)
			if secure, ok := stalest.(*tls.Conn); ok { // closing that would wait for the peer to take an alert
				stalest = secure.NetConn()
			}
			_ = stalest.Close()
		}
		c.places[conn] = c.order.PushBack(conn)
	case place == nil: // we have closed it
	case state == http.StateClosed || state == http.StateHijacked:
		c.forget(conn)
	default:
		c.order.MoveToBack(place)
	}
}

func (c *connections) forget(conn net.Conn) {
	c.order.Remove(c.places[conn])
	delete(c.places, conn)
}
