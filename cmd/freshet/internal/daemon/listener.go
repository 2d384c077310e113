package daemon

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"
)

// DefaultListen is where the public pages are served unless --listen says otherwise.
const DefaultListen = "127.0.0.1:8080"

// listen names the flag or setting that gave the address in its errors.
func listen(address, setting string) (net.Listener, error) {
	if _, err := strconv.ParseUint(address, 10, 16); err == nil {
		address = "127.0.0.1:" + address // a bare port
	}
	listener, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("the address %s is already in use; stop the program that has it, or choose another port with %s", address, setting)
	case errors.Is(err, syscall.EACCES):
		return nil, fmt.Errorf("%w; a port below 1024 needs the capability CAP_NET_BIND_SERVICE, which the packaged service has; or give %s a higher one", err, setting)
	case err != nil:
		return nil, fmt.Errorf("%w; give %s an address of this machine and a port that you may use, such as %s", err, setting, DefaultListen)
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
