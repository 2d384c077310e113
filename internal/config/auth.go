package config

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"golang.org/x/net/http/httpguts"

	"freshet/internal/guard"
)

// Auth sets how visitors are told apart.
type Auth struct {
	// Required closes the pages to visitors who are not signed in.
	Required bool `toml:"required"`
	// UserHeader and GroupsHeader name a visitor, in a request from one of Web.TrustedProxies.
	UserHeader   string `toml:"user_header"`
	GroupsHeader string `toml:"groups_header"`
	// ShowTotals gives everyone the figures that count hidden pages too.
	ShowTotals bool `toml:"show_totals"`
	OIDC       OIDC `toml:"oidc"`
}

// OIDC names the OpenID Connect provider at which visitors sign in.
type OIDC struct {
	Issuer           string   `toml:"issuer"`
	ClientID         string   `toml:"client_id"`
	ClientSecretFile string   `toml:"client_secret_file"`
	Scopes           []string `toml:"scopes"`
	GroupsClaim      string   `toml:"groups_claim"`
	CAFile           string   `toml:"ca_file"`
	// Session is how long a visitor stays signed in, and so keeps the groups that they had then.
	Session Duration `toml:"session"`
}

func defaultAuth() Auth {
	return Auth{OIDC: OIDC{GroupsClaim: "groups", Session: Duration{12 * time.Hour}}}
}

func (c Config) validateAuth() error {
	a := c.Auth
	for _, name := range []string{a.UserHeader, a.GroupsHeader} {
		if name != "" && !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf(`%q under [auth] is not the name of a header; write it such as "X-Forwarded-User"`, name)
		}
	}
	switch {
	case a.GroupsHeader != "" && a.UserHeader == "":
		return errors.New("auth.groups_header needs auth.user_header, which tells that a visitor is signed in")
	case a.Required && len(c.Hub.Ping) > 0:
		return errors.New("an outside hub cannot read our feeds while auth.required is set; empty hub.ping")
	}
	return a.OIDC.validate()
}

func (o OIDC) validate() error {
	const maxSession = 30 * 24 * time.Hour
	issuer, err := url.Parse(o.Issuer)
	switch {
	case o.Issuer == "" && o.ClientID == "" && o.ClientSecretFile == "":
		return nil
	case err != nil || issuer.Host == "" || issuer.Scheme != "https" && (issuer.Scheme != "http" || !guard.Local(issuer.Hostname())):
		return fmt.Errorf(`auth.oidc.issuer is %q; write your provider's https address, such as "https://login.example.org/realms/staff"`, o.Issuer)
	case o.ClientID == "":
		return errors.New("auth.oidc.client_id is missing; your provider gives it when you register Freshet there")
	case o.Session.Duration < time.Second || o.Session.Duration > maxSession:
		return errors.New(`auth.oidc.session must be from "1s" to "30d"`)
	}
	return nil
}
