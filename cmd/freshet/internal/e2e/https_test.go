package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"freshet/internal/cacerts/catest"
)

// trusting returns a visitor who trusts one root, and reaches every name at an address if one is given. Each request makes a handshake.
func (d *daemon) trusting(root []byte, address string) consoleUser {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(root)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	if address != "" {
		transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		}
	}
	o := d.stranger()
	o.client.Transport = transport
	return o
}

func TestHTTPSFromFilesThatChange(t *testing.T) {
	t.Parallel()
	first, second, plain := catest.New(t), catest.New(t), unusedAddress(t)
	in := newInstall(t, "[https]", `cert_file = "cert.pem"`, `key_file = "key.pem"`, fmt.Sprintf("redirect_from = %q", plain), quiet)
	write := func(name string, pem []byte) { writeFile(t, filepath.Join(in.dir, name), string(pem)) }
	mentions(t, in.exits(1, "run", "--listen", "127.0.0.1:0").stderr, "https.cert_file")
	write("cert.pem", first.Certificate)
	write("key.pem", first.Key)
	s := newSite(t)
	s.page("/otter", "Otter", "It eats eels.")
	d := in.start("--own", s.url+"/")
	old := d.trusting(first.Root, "")
	eventually(t, "the control word to be found", func() bool { return strings.Contains(old.get(http.StatusOK, "/fresh.json"), `"searchable":"`) })

	redirected := d.trusting(first.Root, "")
	redirected.url = "http://" + plain
	mentions(t, redirected.get(http.StatusOK, "/status.json"), `"version"`)
	old.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	_, header, _ := old.send(http.MethodPost, "/admin/sign-in", "link="+strings.TrimSpace(in.do("admin")))
	mentions(t, header.Get("Set-Cookie"), "Secure")

	write("cert.pem", second.Certificate)
	old.get(http.StatusOK, "/help")
	write("cert.pem", append(second.Certificate, second.Root[:100]...))
	write("key.pem", second.Key)
	old.get(http.StatusOK, "/help")
	write("cert.pem", second.Certificate)
	d.trusting(second.Root, "").get(http.StatusOK, "/help")
}

// startPebble runs an ACME authority, with a name server for which every name is 127.0.0.1. It returns its directory and its root.
func startPebble(t *testing.T, own catest.Authority, tlsAddress, httpAddress string) (directory string, root []byte) {
	t.Helper()
	run := func(name string, args ...string) {
		if _, err := exec.LookPath(name); err != nil {
			t.Skipf("%s is not on PATH; Debian's package pebble has it", name)
		}
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Env = []string{"PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0"}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Wait() })
	}
	port := func(address string) json.Number { return json.Number(address[strings.LastIndex(address, ":")+1:]) }
	dir, names, acme, management := t.TempDir(), unusedAddress(t), unusedAddress(t), unusedAddress(t)
	settings, _ := json.Marshal(map[string]any{"pebble": map[string]any{
		"listenAddress": acme, "managementListenAddress": management, "tlsPort": port(tlsAddress), "httpPort": port(httpAddress),
		"certificate": writeFile(t, dir+"/cert.pem", string(own.Certificate)), "privateKey": writeFile(t, dir+"/key.pem", string(own.Key)),
	}})
	run("pebble-challtestsrv", "-dns01", names, "-management", unusedAddress(t), "-http01", "", "-https01", "", "-tlsalpn01", "", "-defaultIPv4", "127.0.0.1", "-defaultIPv6", "")
	run("pebble", "-config", writeFile(t, dir+"/pebble.json", string(settings)), "-dnsserver", names)
	client := (&daemon{}).trusting(own.Root, "").client
	eventually(t, "Pebble", func() bool {
		for _, address := range []string{"https://" + acme + "/dir", "https://" + management + "/roots/0"} {
			response, err := client.Get(address)
			if err != nil {
				return false
			}
			root, _ = io.ReadAll(response.Body)
			response.Body.Close()
		}
		return true
	})
	return "https://" + acme + "/dir", root
}

func TestHTTPSByACME(t *testing.T) {
	for _, challenge := range []string{"tls-alpn-01", "http-01"} {
		t.Run(challenge, func(t *testing.T) {
			t.Parallel()
			own, secure, plain, in := catest.New(t), unusedAddress(t), unusedAddress(t), newInstall(t)
			reached, redirect := secure, ""
			if challenge == "http-01" { // as behind a firewall that lets the authority in on port 80 alone
				reached, redirect = plain, plain
			}
			directory, root := startPebble(t, own, reached, plain)
			in.configure(`public_url = "https://search.freshet.test"`, "[https]", "acme = true", fmt.Sprintf("acme_url = %q\nredirect_from = %q", directory, redirect),
				fmt.Sprintf("acme_ca_file = %q", writeFile(t, filepath.Join(t.TempDir(), "ca.pem"), string(own.Root))), quiet)
			serial := func() string {
				d := in.start("--listen", secure)
				defer d.stop()
				response, err := d.trusting(root, secure).client.Get(d.url + "/help")
				if err != nil {
					t.Fatalf("%v\n%s", err, in.notices())
				}
				defer response.Body.Close()
				return response.TLS.PeerCertificates[0].SerialNumber.String()
			}
			if first, second := serial(), serial(); first != second {
				t.Error("a restart ordered another certificate")
			}
		})
	}
}
