package config

import (
	"errors"
	"fmt"
	"strings"

	"freshet/internal/weburl"
)

// Web sets how the public pages treat visitors.
type Web struct {
	RateLimit      float64   `toml:"rate_limit"`
	TrustedProxies []Network `toml:"trusted_proxies"`
	// AllowOrigins may call the API from their pages, as the indexed sites may.
	AllowOrigins []Origin `toml:"allow_origins"`
	// MaxSearches is how many searches run at once. Zero is four for each core.
	MaxSearches int `toml:"max_searches"`
	// MaxConnections is how many connections stay open. One more closes the one that has stood still for longest.
	MaxConnections int `toml:"max_connections"`
	// CountUnanswered counts the searches that find nothing, in memory, for the console.
	CountUnanswered bool `toml:"count_unanswered"`
}

// Origin is a scheme, host and port as a browser names them, or AnyOrigin.
type Origin struct{ Name string }

// AnyOrigin stands for every site.
var AnyOrigin = Origin{"*"}

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Origin) UnmarshalText(text []byte) error {
	if o.Name = string(text); *o == AnyOrigin {
		return nil
	}
	url, err := weburl.Normalize(string(text))
	if o.Name = weburl.Origin(url); err != nil || url != o.Name+"/" || strings.Contains(url, "*") {
		return fmt.Errorf(`%q is not an origin; write a scheme and a host without a path, such as "https://docs.example.org", or "*" for all`, text)
	}
	return nil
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
