// Package auth tells who a visitor is: by a key, by a trusted proxy's headers, or by a cookie from signing in with OpenID Connect.
//
// All that it learns of a visitor is their groups, and it writes down nothing about them. A session lives in its cookie alone.
package auth

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"freshet/internal/config"
	"freshet/internal/rights"
)

// ErrBadKey means that a request has a key that was never issued, or is revoked.
var ErrBadKey = errors.New("the key is not valid")

// Method is how a visitor was recognised.
type Method int

// The methods, in the order in which they are tried.
const (
	Stranger Method = iota
	ByKey
	ByHeader
	ByCookie
)

// Identity is who made a request.
type Identity struct {
	rights.Visitor
	Method Method
	// KeyID is set with ByKey.
	KeyID string
}

// Ambient reports whether a browser would present this identity for any site's script that asks it to.
func (id Identity) Ambient() bool { return id.Method == ByHeader || id.Method == ByCookie }

type identityKey struct{}

// With returns a context whose searches are made for an identity.
func With(ctx context.Context, id Identity) context.Context {
	return rights.As(context.WithValue(ctx, identityKey{}, id), id.Visitor)
}

// Of returns a context's identity, or a stranger's.
func Of(ctx context.Context) Identity {
	id, _ := ctx.Value(identityKey{}).(Identity)
	return id
}

// Authenticator is safe for concurrent use. Nil takes everyone for a stranger.
type Authenticator struct {
	config  config.Auth
	proxies []config.Network
	keys    *Keys
	// SignIn is nil unless a provider is set.
	SignIn *SignIn
}

// New contacts nobody, so a provider that is down delays no start. Rules returns those that hold now.
func New(c config.Config, public *url.URL, keys *Keys, rules func() *rights.Rules) (a *Authenticator, err error) {
	a = &Authenticator{config: c.Auth, proxies: c.Web.TrustedProxies, keys: keys}
	if c.Auth.OIDC.Issuer != "" {
		a.SignIn, err = newSignIn(c, public, keys, rules)
	}
	return a, err
}

// Identify fails only for a request with a key.
func (a *Authenticator) Identify(r *http.Request) (Identity, error) {
	if a == nil {
		return Identity{}, nil
	}
	if secret, ok := presentedKey(r); ok {
		key, err := a.keys.check(secret)
		if err != nil {
			return Identity{}, err
		}
		return Identity{key.visitor(), ByKey, key.ID}, nil
	}
	if visitor, ok := a.namedByProxy(r); ok {
		return Identity{Visitor: visitor, Method: ByHeader}, nil
	}
	if a.SignIn != nil {
		if visitor, ok := a.SignIn.sessions.visitor(r); ok {
			return Identity{Visitor: visitor, Method: ByCookie}, nil
		}
	}
	return Identity{}, nil
}

// Vary lists the headers of a request that Identify reads.
func (a *Authenticator) Vary() string {
	names := []string{"Authorization", "Cookie", a.config.UserHeader, a.config.GroupsHeader}
	return strings.Join(slices.DeleteFunc(names, func(name string) bool { return name == "" }), ", ")
}

// presentedKey takes a bearer token or, since feed readers know nothing else, a password.
// Credentials that do not look like our keys are a proxy's, and are ignored.
func presentedKey(r *http.Request) (secret string, ok bool) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		secret = strings.TrimSpace(token)
	} else {
		_, secret, _ = r.BasicAuth()
	}
	return secret, strings.HasPrefix(secret, keyPrefix)
}

// namedByProxy looks at the connection's own peer, never at an address in a header.
func (a *Authenticator) namedByProxy(r *http.Request) (v rights.Visitor, ok bool) {
	if a.config.UserHeader == "" || strings.TrimSpace(r.Header.Get(a.config.UserHeader)) == "" {
		return v, false
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	if !slices.ContainsFunc(a.proxies, func(n config.Network) bool { return n.Contains(peer.Addr().Unmap().WithZone("")) }) {
		return v, false
	}
	return rights.Visitor{SignedIn: true, Groups: splitGroups(strings.Join(r.Header.Values(a.config.GroupsHeader), ","))}, true
}

func splitGroups(list string) (groups []string) {
	for group := range strings.SplitSeq(list, ",") {
		if group = strings.TrimSpace(group); group != "" {
			groups = append(groups, group)
		}
	}
	return groups
}
