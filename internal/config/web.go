package config

import "errors"

// Web sets how the public pages treat visitors.
type Web struct {
	RateLimit      float64   `toml:"rate_limit"`
	TrustedProxies []Network `toml:"trusted_proxies"`
}

func defaultWeb() Web { return Web{RateLimit: 10} }

func (w Web) validate() error {
	if !(w.RateLimit >= 0) {
		return errors.New("web.rate_limit is in searches a second and cannot be negative; 0 sets no limit")
	}
	return nil
}
