package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"

	"freshet/web/httpserver"
)

// DefaultListen is where the public pages are served unless --listen says otherwise.
const DefaultListen = "127.0.0.1:8080"

func listen(address string) (net.Listener, error) {
	if _, err := strconv.ParseUint(address, 10, 16); err == nil {
		address = "127.0.0.1:" + address // a bare port
	}
	listener, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("the address %s is already in use; stop the program that has it, or choose another port with --listen", address)
	case err != nil:
		return nil, fmt.Errorf("%w; give --listen an address of this machine and a port that you may use, such as %s", err, DefaultListen)
	}
	return listener, nil
}

// localURL is the listener's address as a browser on this machine reaches it.
func localURL(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

// servePages answers visitors until ctx ends, then lets the requests in flight finish.
func (d *Daemon) servePages(ctx context.Context, listener net.Listener) error {
	pages, err := d.pages(ctx)
	if err != nil {
		return err
	}
	return httpserver.Serve(ctx, listener, pages, d.config.Web.MaxConnections)
}
