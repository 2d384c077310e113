package config

import (
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// Bot is how the crawler names itself.
type Bot struct {
	Name    string `toml:"name"`
	Contact string `toml:"contact"`
}

// UserAgent is what the crawler sends and what /bot tells site owners to look for.
func (b Bot) UserAgent(version, publicURL string) string {
	about := "+" + strings.TrimRight(publicURL, "/") + "/bot"
	if b.Contact != "" {
		about += "; " + b.Contact
	}
	return b.Name + "/" + version + " (" + about + ")"
}

// Crawl sets the crawler's pace and reach.
type Crawl struct {
	Delay         Duration  `toml:"delay"`
	AddressDelay  Duration  `toml:"address_delay"`
	DelayFactor   float64   `toml:"delay_factor"`
	AllowNetworks []Network `toml:"allow_networks"`
	// CAFile holds certificates in PEM to trust beside the system's.
	CAFile string `toml:"ca_file"`
	// Proxy carries the outbound HTTP requests, except those to the hosts in ProxyBypass.
	Proxy             string   `toml:"proxy"`
	ProxyUsername     string   `toml:"proxy_username"`
	ProxyPasswordFile string   `toml:"proxy_password_file"`
	ProxyBypass       []string `toml:"proxy_bypass"`
	// PageBudget is how many pages a source may have, unless it has a budget of its own.
	PageBudget int `toml:"page_budget"`
}

func defaultBot() Bot { return Bot{Name: "FreshetBot"} }

func defaultCrawl() Crawl {
	return Crawl{Delay: Duration{time.Second}, AddressDelay: Duration{time.Second}, DelayFactor: 3, PageBudget: 1_000_000}
}

// RFC 9309 allows no other characters in the name that robots.txt addresses.
var productToken = regexp.MustCompile(`^[A-Za-z_-]+$`)

func (b Bot) validate() error {
	if !productToken.MatchString(b.Name) {
		return fmt.Errorf("bot.name is %q; robots.txt can only address a name of letters, - and _", b.Name)
	}
	if b.Contact != "" && !isContact(b.Contact) {
		return fmt.Errorf("the contact %q is neither an e-mail address nor an http(s) URL; give one at which site owners can reach you", b.Contact)
	}
	return nil
}

func isContact(s string) bool {
	if strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r == 0x7f }) {
		return false
	}
	if u, err := url.Parse(s); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		return u.Host != ""
	}
	_, err := mail.ParseAddress(strings.TrimPrefix(s, "mailto:"))
	return err == nil
}

func (c Crawl) validate() error {
	if c.Delay.Duration < time.Second {
		return fmt.Errorf(`crawl.delay is %s; the least is "1s". To crawl a server of your own faster, add it with --own`, c.Delay)
	}
	if c.PageBudget < 1 {
		return fmt.Errorf("crawl.page_budget is %d; the least is 1", c.PageBudget)
	}
	if !(c.DelayFactor >= 0 && c.DelayFactor <= 1000) {
		return errors.New("crawl.delay_factor must be between 0 and 1000")
	}
	return c.validateProxy()
}
