// Package https gives the listener its certificate: from the operator's files, or from an authority by ACME.
package https

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"freshet/internal/config"
)

// A source has the certificate to show now. With one, its error says why a newer one cannot be had.
type source interface {
	// current may take long, but only when it is called for the first time or has no certificate.
	current() (*tls.Certificate, error)
	forHello(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

// Certificates is safe for concurrent use.
type Certificates struct {
	source source
	// challenges wraps the handler for plain HTTP.
	challenges func(http.Handler) http.Handler
	protocols  []string
	problem    atomic.Pointer[string]
}

// New returns nil if the settings ask for no HTTPS. Files must be usable now; an authority is first asked by Run.
func New(c config.Config, dataDir string) (*Certificates, error) {
	switch {
	case c.HTTPS.ACME:
		return newACME(c, dataDir)
	case !c.HTTPS.On():
		return nil, nil
	}
	f := &files{certFile: c.Path(c.HTTPS.CertFile), keyFile: c.Path(c.HTTPS.KeyFile)}
	if _, err := f.current(); err != nil {
		return nil, err
	}
	return &Certificates{source: f, challenges: func(h http.Handler) http.Handler { return h }}, nil
}

// TLS returns the listener's settings. They offer no HTTP/2, because the server's limits count one request for each connection.
func (c *Certificates) TLS() *tls.Config {
	return &tls.Config{GetCertificate: c.source.forHello, NextProtos: append([]string{"http/1.1"}, c.protocols...)}
}

// Redirect is the handler for plain HTTP. It sends everyone to the same path at the public URL, and answers an authority's challenges.
func (c *Certificates) Redirect(public func() *url.URL) http.Handler {
	return c.challenges(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		http.Redirect(w, r, "https://"+public().Host+"/"+strings.TrimPrefix(r.URL.RequestURI(), "/"), http.StatusPermanentRedirect)
	}))
}

// Run gets the first certificate, and keeps Problem current, until ctx ends.
func (c *Certificates) Run(ctx context.Context) {
	for {
		checked := make(chan struct{})
		go func() { // an authority's client cannot be cancelled
			defer close(checked)
			c.check()
		}()
		select {
		case <-checked:
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(time.Minute):
		case <-ctx.Done():
			return
		}
	}
}

func (c *Certificates) check() {
	certificate, err := c.source.current()
	problem := describe(certificate, err, time.Now())
	if problem != "" && c.Problem() == "" {
		slog.Warn("HTTPS has a problem", "problem", problem)
	}
	c.problem.Store(&problem)
}

// Problem tells the operator of a certificate that is missing, cannot be replaced or is about to expire. It is "" for nil.
func (c *Certificates) Problem() string {
	if c == nil || c.problem.Load() == nil {
		return ""
	}
	return *c.problem.Load()
}

func describe(certificate *tls.Certificate, err error, now time.Time) string {
	switch {
	case certificate == nil:
		return fmt.Sprintf("There is no certificate, so no visitor can connect: %v.", err)
	case err != nil:
		return fmt.Sprintf("The previous certificate is still shown: %v.", err)
	}
	// Renewals come with a third of the life left, or a month. Well after that, one has failed.
	leaf := certificate.Leaf
	switch left := leaf.NotAfter.Sub(now); {
	case left < 0:
		return fmt.Sprintf("The certificate expired on %s, and has not been renewed.", leaf.NotAfter.Format(time.DateOnly))
	case left < min(leaf.NotAfter.Sub(leaf.NotBefore)/6, 14*24*time.Hour):
		return fmt.Sprintf("The certificate expires on %s, and has not been renewed.", leaf.NotAfter.Format(time.DateOnly))
	}
	return ""
}
