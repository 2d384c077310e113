// Package frontend serves the public pages on a replica, by the settings of the daemon.
//
// The daemon describes what is shown and to whom, and that description travels and is kept with the replica's copy of the index.
// The secrets of signing in are asked for by a call instead, so that NATS never stores them.
package frontend

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"freshet/internal/config"
	"freshet/web/auth"
	"freshet/web/brand"
)

// OwnSettings are those that a replica takes from its own file: they belong to the machine. Its auth.required can only close it further.
var OwnSettings = []string{
	"cluster.urls", "cluster.ca_file", "cluster.username", "cluster.password_file", "cluster.credentials_file", "cluster.name",
	"https", "model", "auth.required",
	"web.rate_limit", "web.trusted_proxies", "web.max_searches", "web.max_connections",
	"crawl.proxy", "crawl.proxy_username", "crawl.proxy_password_file", "crawl.proxy_bypass",
}

// description is all that a replica's pages take from the daemon, short of secrets.
type description struct {
	Settings settings `json:"settings"`
	Access   access   `json:"access"`
}

// settings change only when the daemon starts.
type settings struct {
	PublicURL          string       `json:"public_url"`
	Timezone           string       `json:"timezone"`
	Brand              config.Brand `json:"brand"`
	BrandFiles         brand.Files  `json:"brand_files"`
	DefaultCollections []string     `json:"default_collections"`
	AllowOrigins       []string     `json:"allow_origins"`
	Required           bool         `json:"required"`
	UserHeader         string       `json:"user_header"`
	GroupsHeader       string       `json:"groups_header"`
	ShowTotals         bool         `json:"show_totals"`
	Provider           provider     `json:"provider"`
}

// provider is config.OIDC without its files. Its Issuer is empty if there is none.
type provider struct {
	Issuer      string        `json:"issuer"`
	ClientID    string        `json:"client_id"`
	Scopes      []string      `json:"scopes"`
	GroupsClaim string        `json:"groups_claim"`
	Session     time.Duration `json:"session"`
	Authorities []byte        `json:"authorities"`
}

// client names our registration at a provider, which a client secret is good for.
func (p provider) client() string { return digest(p.Issuer + " " + p.ClientID) }

// access changes while the daemon runs.
type access struct {
	Keys      auth.SharedKeys `json:"keys"`
	AllPublic bool            `json:"all_public"`
	// OwnSources are sorted digests, since a feed's URL may hold a token.
	OwnSources []string `json:"own_sources"`
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func (a access) isOwnSource(url string) bool {
	_, own := slices.BinarySearch(a.OwnSources, digest(url))
	return own
}

// settingsOf leaves the files to the caller.
func settingsOf(c config.Config) settings {
	a, o := c.Auth, c.Auth.OIDC
	s := settings{
		PublicURL: c.PublicURL, Timezone: c.Timezone.String(), Brand: c.Brand, DefaultCollections: c.Search.Defaults(),
		Required: a.Required, UserHeader: a.UserHeader, GroupsHeader: a.GroupsHeader, ShowTotals: a.ShowTotals,
		Provider: provider{Issuer: o.Issuer, ClientID: o.ClientID, Scopes: o.Scopes, GroupsClaim: o.GroupsClaim, Session: o.Session.Duration},
	}
	for _, origin := range c.Web.AllowOrigins {
		s.AllowOrigins = append(s.AllowOrigins, origin.Name)
	}
	return s
}

// over returns a replica's own settings with these in their place. The provider's files are left to the caller.
func (s settings) over(c config.Config) (config.Config, error) {
	p := s.Provider
	c.PublicURL, c.Brand, c.Search, c.Web.AllowOrigins = s.PublicURL, s.Brand, config.Search{}, nil
	c.Auth = config.Auth{
		Required: s.Required || c.Auth.Required, UserHeader: s.UserHeader, GroupsHeader: s.GroupsHeader, ShowTotals: s.ShowTotals,
		OIDC: config.OIDC{Issuer: p.Issuer, ClientID: p.ClientID, Scopes: p.Scopes, GroupsClaim: p.GroupsClaim, Session: config.Duration{Duration: p.Session}},
	}
	for _, name := range s.DefaultCollections {
		c.Search.DefaultCollections = append(c.Search.DefaultCollections, config.Collection{Name: name})
	}
	for _, name := range s.AllowOrigins {
		c.Web.AllowOrigins = append(c.Web.AllowOrigins, config.Origin{Name: name})
	}
	err := c.Timezone.UnmarshalText([]byte(s.Timezone))
	return c, err
}
