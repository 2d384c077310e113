package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"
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

// localAddress is the listener's address as this machine reaches it.
func localAddress(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return address.String()
}

// dialSelf connects to the listener, for the crawler and the probe to reach the control pages.
func dialSelf(listener net.Listener) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", localAddress(listener))
	}
}
