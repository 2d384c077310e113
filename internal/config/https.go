package config

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// HTTPS makes the listener speak TLS, with a certificate from files or by ACME.
type HTTPS struct {
	CertFile string `toml:"cert_file"`
	KeyFile  string `toml:"key_file"`
	// ACME gets a certificate for the host of PublicURL, and so accepts the authority's terms.
	ACME       bool   `toml:"acme"`
	ACMEURL    string `toml:"acme_url"`
	ACMEEmail  string `toml:"acme_email"`
	ACMECAFile string `toml:"acme_ca_file"`
	// RedirectFrom is a second address, at which plain HTTP is sent on to PublicURL.
	RedirectFrom string `toml:"redirect_from"`
}

// On reports whether Freshet speaks TLS itself.
func (h HTTPS) On() bool { return h.ACME || h.CertFile != "" }

func defaultHTTPS() HTTPS { return HTTPS{ACMEURL: "https://acme-v02.api.letsencrypt.org/directory"} }

func (c Config) validateHTTPS() error {
	h := c.HTTPS
	var host string
	if public, err := url.Parse(c.PublicURL); err == nil {
		host = public.Hostname()
	}
	_, notLiteral := netip.ParseAddr(host)
	switch {
	case (h.CertFile == "") != (h.KeyFile == ""):
		return errors.New("https.cert_file and https.key_file go together; if one file holds both, name it twice")
	case h.ACME && h.CertFile != "":
		return errors.New("the certificate comes either from https.cert_file or by https.acme; set only one")
	case !h.On() && h.RedirectFrom != "":
		return errors.New("https.redirect_from needs a certificate; set https.cert_file and https.key_file, or https.acme")
	case h.On() && c.PublicURL != "" && !strings.HasPrefix(strings.ToLower(c.PublicURL), "https:"):
		return fmt.Errorf("public_url is %q, but Freshet now serves HTTPS; begin it with https://", c.PublicURL)
	case h.ACME && (notLiteral == nil || !strings.Contains(host, ".")):
		return errors.New(`https.acme gets a certificate for the name in public_url; set that, such as "https://search.example.org"`)
	case h.ACME && !strings.HasPrefix(h.ACMEURL, "https://"):
		return fmt.Errorf("https.acme_url is %q; write the https address of the authority's directory", h.ACMEURL)
	}
	return nil
}
