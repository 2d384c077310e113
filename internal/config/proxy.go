package config

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// ProxyURL reads crawl.proxy, and returns nil if it is not set. Its errors do not repeat the address, which may hold a password.
func (c Crawl) ProxyURL() (*url.URL, error) {
	address := strings.TrimSpace(c.Proxy)
	if address == "" {
		return nil, nil
	}
	if strings.Contains(address, "@") {
		return nil, errors.New("crawl.proxy holds a user name or password; move them to crawl.proxy_username and crawl.proxy_password_file")
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || strings.Trim(u.RequestURI(), "/") != "" {
		return nil, errors.New(`crawl.proxy is not the address of an HTTP proxy, such as "http://proxy.example.org:3128"`)
	}
	return u, nil
}

var bypassedDomain = regexp.MustCompile(`^(\*?\.)?[\w-]+(\.[\w-]+)*\.?$`)

func (c Crawl) validateProxy() error {
	_, err := c.ProxyURL()
	if (c.ProxyUsername == "") != (c.ProxyPasswordFile == "") {
		err = errors.Join(err, errors.New("crawl.proxy_username and crawl.proxy_password_file go together; set both or neither"))
	}
	for _, entry := range c.ProxyBypass {
		_, noRange := netip.ParsePrefix(entry)
		if _, noAddress := netip.ParseAddr(entry); noRange != nil && noAddress != nil && !bypassedDomain.MatchString(entry) {
			err = errors.Join(err, fmt.Errorf(`crawl.proxy_bypass holds %q; write each in quotes of its own, such as ["private", "example.org", "10.0.0.0/8"]`, entry))
		}
	}
	return err
}
