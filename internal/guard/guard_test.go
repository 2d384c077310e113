package guard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
)

// spelled is a network in which a name is the list of its addresses, and only port 80 of 11.0.0.2 answers. It opens no socket.
type spelled struct{ dialled []string }

func (*spelled) LookupNetIP(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
	for text := range strings.FieldsSeq(strings.TrimPrefix(host, "name")) {
		addresses = append(addresses, netip.MustParseAddr(text))
	}
	return addresses, nil
}

func (s *spelled) DialContext(_ context.Context, _, address string) (net.Conn, error) {
	if s.dialled = append(s.dialled, address); address != "11.0.0.2:80" {
		return nil, errors.New("refused")
	}
	conn, _ := net.Pipe()
	return conn, nil
}

func TestPrivateAddressesNeedAVoucher(t *testing.T) {
	g := New(nil, &spelled{})
	for _, host := range []string{
		"127.0.0.1", "localhost", "a.localhost.", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "169.254.0.9",
		"224.0.0.1", "::1", "::", "fe80::1%eth0", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "name 10.0.0.1 ::1",
	} {
		if _, err := g.Resolve(t.Context(), host, false); !errors.As(err, new(*RefusedError)) {
			t.Errorf("%s: %v", host, err)
		}
		if _, err := g.Resolve(t.Context(), host, true); err != nil {
			t.Errorf("%s, vouched for: %v", host, err)
		}
		if Local(host) == strings.HasPrefix(host, "name") {
			t.Errorf("Local(%s) is %v", host, Local(host))
		}
	}
}

func TestOnlyAddressesThatPassAreDialled(t *testing.T) {
	network := &spelled{}
	g := New([]netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}, network)
	addresses, err := g.Resolve(t.Context(), "name 11.0.0.3 10.2.0.1 ::ffff:11.0.0.2 10.1.0.1", false)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := g.Dial(t.Context(), addresses, "80")
	if got := fmt.Sprint(network.dialled); err != nil || got != "[10.1.0.1:80 11.0.0.2:80]" {
		t.Fatalf("dialled %s: %v", got, err)
	}
	conn.Close()
	if _, err := g.Resolve(t.Context(), "name", true); err == nil {
		t.Error("a name with no address was resolved")
	}
}
