// Package authtest runs an OpenID Connect provider on loopback for a test.
package authtest

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
)

// Name is in every user's subject, name and address, so that a test can look for it.
const Name = "zq7user"

// Provider signs in the next queued user without asking.
type Provider struct {
	*mockoidc.MockOIDC
	// Down makes it answer 503.
	Down atomic.Bool
}

// Start runs a provider until the test ends. It calls itself localhost, which to a browser is another site than 127.0.0.1.
func Start(t testing.TB) *Provider {
	t.Helper()
	mock, err := mockoidc.NewServer(nil)
	if err != nil {
		t.Fatal(err)
	}
	p := &Provider{MockOIDC: mock}
	_ = p.AddMiddleware(func(next http.Handler) http.Handler { // it fails only after the start
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if p.Down.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			next.ServeHTTP(w, r)
		})
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		err = p.Start(listener, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	p.Server.Addr = fmt.Sprint("localhost:", listener.Addr().(*net.TCPAddr).Port)
	t.Cleanup(func() { _ = p.Server.Close() })
	return p
}

// Queue has the next visitor sign in with these groups.
func (p *Provider) Queue(groups ...string) {
	p.QueueUser(&mockoidc.MockUser{Subject: Name, PreferredUsername: Name, Email: Name + "@example.org", Groups: groups})
}

// Settings writes the client's secret to a file, and returns the section of freshet.toml that uses the provider.
func (p *Provider) Settings(t testing.TB, secretFile string) string {
	t.Helper()
	if err := os.WriteFile(secretFile, []byte(p.ClientSecret), 0o600); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("[auth.oidc]\nissuer = %q\nclient_id = %q\nclient_secret_file = %q\n", p.Issuer(), p.ClientID, secretFile)
}
