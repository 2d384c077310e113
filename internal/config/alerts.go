package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Alerts says who is told of troubles, and how soon.
type Alerts struct {
	Webhooks []string `toml:"webhooks"`
	// WebhookFile holds one more address, for those who keep their settings where others can read them.
	WebhookFile string `toml:"webhook_file"`
	// Settle is how long a passing fault must last to raise an alert, and how long it must be gone for the alert to end.
	Settle Duration `toml:"settle"`
	// SourceAfter is how long a source must fail to be a trouble.
	SourceAfter Duration `toml:"source_after"`
	// Digest is the least time between two messages about sources and hubs.
	Digest Duration `toml:"digest"`
	Email  Email    `toml:"email"`
}

func defaultAlerts() Alerts {
	return Alerts{Settle: Duration{5 * time.Minute}, SourceAfter: Duration{6 * time.Hour}, Digest: Duration{time.Hour}}
}

func (a Alerts) validate() (err error) {
	for i, address := range a.Webhooks {
		if _, wrong := ParseWebhook(address); wrong != nil {
			err = errors.Join(err, fmt.Errorf("alerts.webhooks, entry %d: %w", i+1, wrong))
		}
	}
	if a.Settle.Duration < time.Second {
		err = errors.Join(err, fmt.Errorf(`alerts.settle is %s; write "1s" or more`, a.Settle))
	}
	return errors.Join(err, a.Email.validate())
}

// ParseWebhook reads a webhook's address. Its error does not repeat the address, which is often a secret.
func ParseWebhook(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	u, err := url.Parse(address)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || strings.Contains(address, " ") {
		return nil, errors.New(`it is not one whole address, such as "https://chat.example.org/hooks/KEY"`)
	}
	return u, nil
}

// Security is how the connection to a mail server is encrypted.
type Security string

// With StartTLS, a server that does not offer it is sent nothing. Unencrypted is for a relay that asks for no password.
const (
	StartTLS    Security = "starttls"
	TLS         Security = "tls"
	unencrypted Security = "none"
)

// normal also reads the name that mail programs have for TLS.
func (s Security) normal() Security {
	return Security(strings.Replace(strings.ToLower(strings.TrimSpace(string(s))), "ssl", "tls", 1))
}

// Email is the mail server that alerts go through, and their recipients.
type Email struct {
	// Server is a host, with or without a port.
	Server string `toml:"server"`
	// Security is empty to go by the port.
	Security     Security `toml:"security"`
	From         string   `toml:"from"`
	To           []string `toml:"to"`
	Username     string   `toml:"username"`
	PasswordFile string   `toml:"password_file"`
}

// Host is the server without its port.
func (e Email) Host() string { return (&url.URL{Host: strings.TrimSpace(e.Server)}).Hostname() }

// Port is the server's, or else the usual one for its security.
func (e Email) Port() string {
	usual := map[Security]string{TLS: "465", unencrypted: "25"}[e.Security.normal()]
	return cmp.Or((&url.URL{Host: strings.TrimSpace(e.Server)}).Port(), usual, "587")
}

// Encryption is the security that was set, or else the usual one for the port.
func (e Email) Encryption() Security {
	if e.Port() == "465" {
		return cmp.Or(e.Security.normal(), TLS)
	}
	return cmp.Or(e.Security.normal(), StartTLS)
}

func (e Email) validate() (err error) {
	if e.Server == "" && e.From == "" && len(e.To) == 0 && e.Username == "" && e.PasswordFile == "" {
		return nil
	}
	port, _ := strconv.ParseUint(e.Port(), 10, 17)
	if host := e.Host(); host == "" || port == 0 || port > 65535 || (strings.ContainsAny(host, "/@:, ") && net.ParseIP(host) == nil) {
		err = errors.New(`alerts.email.server must be a host and port alone, such as "mail.example.org:587"`)
	}
	if _, wrong := mail.ParseAddress(e.From); wrong != nil {
		err = errors.Join(err, fmt.Errorf(`alerts.email.from is %q; write the sender's address, such as "freshet@example.org"`, e.From))
	}
	if len(e.To) == 0 {
		err = errors.Join(err, errors.New(`alerts.email.to names nobody; write such as ["you@example.org"]`))
	}
	for _, to := range e.To {
		if _, wrong := mail.ParseAddress(to); wrong != nil {
			err = errors.Join(err, fmt.Errorf(`alerts.email.to holds %q; write each address in quotes of its own, such as ["a@example.org", "b@example.org"]`, to))
		}
	}
	switch {
	case e.Encryption() != StartTLS && e.Encryption() != TLS && e.Encryption() != unencrypted:
		err = errors.Join(err, fmt.Errorf("alerts.email.security is %q; write %q, %q or %q", e.Security, StartTLS, TLS, unencrypted))
	case (e.Username == "") != (e.PasswordFile == ""):
		err = errors.Join(err, errors.New("alerts.email.username and alerts.email.password_file go together; set both or neither"))
	case e.Username != "" && e.Encryption() == unencrypted:
		err = errors.Join(err, fmt.Errorf("alerts.email.security is %q, which would send the password in the clear; write %q or %q", unencrypted, StartTLS, TLS))
	}
	return err
}
