package config

import "errors"

// Web sets how the public pages treat visitors.
type Web struct {
	RateLimit      float64   `toml:"rate_limit"`
	TrustedProxies []Network `toml:"trusted_proxies"`
	// MaxSearches is how many searches run at once. Zero is four for each core.
	MaxSearches int `toml:"max_searches"`
	// MaxConnections is how many connections stay open. One more closes the one that has stood still for longest.
	MaxConnections int `toml:"max_connections"`
}

func defaultWeb() Web { return Web{RateLimit: 10, MaxConnections: 2048} }

func (w Web) validate() error {
	if !(w.RateLimit >= 0) {
		return errors.New("web.rate_limit is in searches a second and cannot be negative; 0 sets no limit")
	}
	if w.MaxSearches < 0 {
		return errors.New("web.max_searches cannot be negative; 0 is four for each core")
	}
	if w.MaxConnections < 16 {
		return errors.New("web.max_connections must be at least 16")
	}
	return nil
}
