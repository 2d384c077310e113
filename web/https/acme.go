package https

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"

	"freshet/internal/cacerts"
	"freshet/internal/config"
	"freshet/internal/datadir"
	"freshet/internal/outbound"
	"freshet/internal/timeutil"
)

// Let's Encrypt allows five failed validations an hour. These pauses make four in the first hour.
const firstPause, longestPause = 5 * time.Minute, time.Hour

// authority gets and renews one certificate for one name. Its account and certificate are kept in admin/acme.
type authority struct {
	manager *autocert.Manager
	host    string

	mu       sync.Mutex
	failures int
	failure  error
	retry    time.Time
}

func newACME(c config.Config, dataDir string) (*Certificates, error) {
	public, err := url.Parse(c.PublicURL)
	if err != nil {
		return nil, err
	}
	directory, err := url.Parse(c.HTTPS.ACMEURL)
	if err != nil {
		return nil, fmt.Errorf("https.acme_url: %w", err)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if transport.TLSClientConfig, err = cacerts.Load("https.acme_ca_file", c.Path(c.HTTPS.ACMECAFile)); err != nil {
		return nil, err
	}
	if err := outbound.UseProxy(transport, c); err != nil {
		return nil, err
	}
	a := &authority{host: public.Hostname(), manager: &autocert.Manager{
		Prompt: autocert.AcceptTOS, Email: c.HTTPS.ACMEEmail,
		// Each authority has its own folder, so that a trial with a staging server leaves no certificate in use.
		Cache:  autocert.DirCache(filepath.Join(dataDir, datadir.Admin, "acme", directory.Hostname())),
		Client: &acme.Client{DirectoryURL: c.HTTPS.ACMEURL, HTTPClient: &http.Client{Transport: transport, Timeout: time.Minute}},
	}}
	return &Certificates{source: a, challenges: a.manager.HTTPHandler, protocols: []string{acme.ALPNProto}}, nil
}

// current always asks for the one name, and for ECDSA, so nothing that a visitor sends can cause another order.
func (a *authority) current() (*tls.Certificate, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Now().Before(a.retry) {
		return nil, a.failure
	}
	certificate, err := a.manager.GetCertificate(&tls.ClientHelloInfo{ServerName: a.host, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}})
	if err != nil {
		a.failure = fmt.Errorf("the authority gave none for %s (%w); it must reach that name on port 443, or on port 80 with https.redirect_from", a.host, err)
		a.retry = time.Now().Add(timeutil.Doubled(firstPause, a.failures, longestPause))
		a.failures++
		return nil, a.failure
	}
	return certificate, nil
}

func (a *authority) forHello(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if slices.Equal(hello.SupportedProtos, []string{acme.ALPNProto}) { // the authority's challenge, which comes while current waits
		return a.manager.GetCertificate(hello)
	}
	return a.current()
}
