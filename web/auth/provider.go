package auth

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"freshet/internal/cacerts"
	"freshet/internal/config"
	"freshet/internal/outbound"
	"freshet/internal/textfile"
)

const providerTimeout = 10 * time.Second

// provider is our side of an OpenID Connect provider. It is discovered when it is first needed.
type provider struct {
	config.OIDC
	secret, callback string
	client           *http.Client

	discovering singleflight.Group
	discovered  atomic.Pointer[endpoints]

	mu      sync.Mutex
	trouble string
	// sawGroups is set once any visitor has come with the claim.
	sawGroups bool
}

type endpoints struct {
	*oidc.Provider
	oauth   oauth2.Config
	signOut string
}

func newProvider(c config.Config, callback string) (p *provider, err error) {
	p = &provider{OIDC: c.Auth.OIDC, callback: callback}
	if p.ClientSecretFile != "" {
		if p.secret, err = textfile.ReadPrivateSecret(c.Path(p.ClientSecretFile)); err != nil {
			return nil, fmt.Errorf("auth.oidc.client_secret_file: %w", err)
		}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if transport.TLSClientConfig, err = cacerts.Load("auth.oidc.ca_file", c.Path(p.CAFile)); err != nil {
		return nil, err
	}
	p.client = &http.Client{Transport: transport, Timeout: providerTimeout}
	return p, outbound.UseProxy(transport, c)
}

func (p *provider) endpoints(ctx context.Context) (*endpoints, error) {
	if e := p.discovered.Load(); e != nil {
		return e, nil
	}
	_, err, _ := p.discovering.Do("", func() (any, error) { return nil, p.discover(context.WithoutCancel(ctx)) })
	return p.discovered.Load(), err
}

func (p *provider) discover(ctx context.Context) error {
	var more struct {
		Scopes  []string `json:"scopes_supported"`
		SignOut string   `json:"end_session_endpoint"`
	}
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.Issuer)
	if err == nil {
		err = found.Claims(&more)
	}
	if err != nil {
		return p.fail("the provider at auth.oidc.issuer cannot be discovered", err)
	}
	scopes := slices.DeleteFunc(slices.Clone(p.Scopes), func(s string) bool { return s == oidc.ScopeOpenID })
	if len(p.Scopes) == 0 { // some providers refuse a scope that they do not know
		if scopes = []string{"profile"}; slices.Contains(more.Scopes, "groups") {
			scopes = append(scopes, "groups")
		}
	}
	p.discovered.Store(&endpoints{found, oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.secret, Endpoint: found.Endpoint(), RedirectURL: p.callback,
		Scopes: append([]string{oidc.ScopeOpenID}, scopes...),
	}, more.SignOut})
	p.note("")
	return nil
}

func (p *provider) authorizationURL(ctx context.Context, state string, a attempt) (string, error) {
	e, err := p.endpoints(ctx)
	if err != nil {
		return "", err
	}
	return e.oauth.AuthCodeURL(state, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)), nil
}

func (p *provider) signOutURL(ctx context.Context) string {
	e, err := p.endpoints(ctx)
	if err != nil || e.signOut == "" {
		return ""
	}
	address, err := url.Parse(e.signOut)
	if err != nil {
		return ""
	}
	query := address.Query()
	query.Set("client_id", p.ClientID)
	address.RawQuery = query.Encode()
	return address.String()
}

// groups redeems a code, and returns the groups of the visitor whom it proves.
func (p *provider) groups(ctx context.Context, code string, a attempt) ([]string, error) {
	e, err := p.endpoints(ctx)
	if err != nil {
		return nil, err
	}
	ctx = oidc.ClientContext(context.WithoutCancel(ctx), p.client)
	token, err := e.oauth.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if refusal.ErrorCode == "invalid_grant" || code == "" {
			return nil, ErrStale
		}
		// The provider's own words are left out, since they may name the visitor.
		return nil, p.fail("the provider gives no token; check auth.oidc.client_id and the secret", fmt.Errorf("status %d, %.40q", refusal.Response.StatusCode, refusal.ErrorCode))
	} else if err != nil {
		return nil, p.fail("the provider cannot be asked for a token", err)
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := e.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err != nil {
		return nil, p.fail("the provider's ID token is not valid", err)
	}
	if subtle.ConstantTimeCompare([]byte(id.Nonce), []byte(a.Nonce)) != 1 {
		return nil, ErrStale
	}
	groups, found := p.claimedGroups(id.Claims)
	if !found && e.UserInfoEndpoint() != "" { // some providers keep their tokens short
		if info, err := e.UserInfo(ctx, oauth2.StaticTokenSource(token)); err == nil && info.Subject == id.Subject {
			groups, found = p.claimedGroups(info.Claims)
		}
	}
	p.noteSignIn(found)
	return groups, nil
}

// claimedGroups reads a list of names, or one name.
func (p *provider) claimedGroups(read func(any) error) (groups []string, found bool) {
	var claims map[string]any
	if read(&claims) != nil {
		return nil, false
	}
	value, found := claims[p.GroupsClaim] // a claim's name may be a URL, with dots of its own
	if !found {
		value = claims
		for name := range strings.SplitSeq(p.GroupsClaim, ".") {
			object, _ := value.(map[string]any)
			value, found = object[name]
		}
	}
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	for _, item := range list {
		if name, ok := item.(string); ok {
			groups = append(groups, name)
		}
	}
	return groups, found
}

// refusal is the error for a code that the provider sent in place of a grant. The visitor could have written it, so only a known one is repeated.
func (p *provider) refusal(code string) error {
	if slices.Contains([]string{"invalid_request", "invalid_scope", "unauthorized_client", "unsupported_response_type"}, code) {
		return p.fail("the provider refuses our request; check auth.oidc.scopes and how Freshet is registered", errors.New(code))
	}
	return ErrDenied
}

func (p *provider) fail(what string, cause error) error {
	p.note(fmt.Sprintf("Visitors cannot sign in: %s (%.300s).", what, cause))
	return ErrProvider
}

// noteSignIn warns while no visitor has had the claim. One without it may just be in no group.
func (p *provider) noteSignIn(hasGroups bool) {
	p.mu.Lock()
	p.sawGroups = p.sawGroups || hasGroups
	sawGroups := p.sawGroups
	p.mu.Unlock()
	if sawGroups {
		p.note("")
	} else {
		p.note(fmt.Sprintf("The provider has sent no claim %q, so visitors are in no group. Have it send their groups, or correct auth.oidc.groups_claim or auth.oidc.scopes.", p.GroupsClaim))
	}
}

func (p *provider) note(trouble string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if trouble != "" && p.trouble == "" {
		slog.Warn("signing in has a problem", "problem", trouble)
	}
	p.trouble = trouble
}

func (p *provider) problem() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.trouble
}
