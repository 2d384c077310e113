package auth

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"freshet/internal/config"
	"freshet/internal/rights"
)

// CallbackPath is the route to which the provider sends a visitor back.
const CallbackPath = "/auth/callback"

const (
	// attemptLife is how long a visitor may take at the provider.
	attemptLife = 30 * time.Minute
	// maxReturn bounds the address to return to, which travels in the provider's.
	maxReturn = 1000
)

// The ways in which signing in fails. The cause of ErrProvider is for the operator, and is in SignIn.Problem.
var (
	ErrStale    = errors.New("the sign-in has expired, or began in another browser")
	ErrDenied   = errors.New("the provider did not let the visitor in")
	ErrProvider = errors.New("the provider cannot be used")
)

// SignIn takes visitors to the provider and back, by the authorization code flow.
type SignIn struct {
	provider *provider
	sessions *sessions
	// browser is the cookie that ties an attempt to the browser that began it.
	browser http.Cookie
}

// attempt is sealed into the state parameter, so several tabs can sign in at once, and the provider learns no query.
type attempt struct{ Browser, Nonce, Verifier, Return string }

func newSignIn(c config.Config, public *url.URL, keys *Keys, rules func() *rights.Rules) (*SignIn, error) {
	o := c.Auth.OIDC
	p, err := newProvider(c, strings.TrimRight(public.String(), "/")+CallbackPath)
	return &SignIn{
		provider: p, browser: newCookie("freshet_attempt", public),
		sessions: &sessions{
			keys: keys, rules: rules, provider: o.Issuer + " " + o.ClientID, life: o.Session.Duration,
			cookie: newCookie("freshet_visitor", public),
		},
	}, err
}

// Begin returns the provider's address to send a visitor to. Finish gives back the route, if it is one of ours.
func (s *SignIn) Begin(w http.ResponseWriter, r *http.Request, route string) (string, error) {
	a := attempt{Browser: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Return: ownRoute(route)}
	if c, err := r.Cookie(s.browser.Name); err == nil && len(c.Value) == len(a.Browser) {
		a.Browser = c.Value
	}
	plain, _ := json.Marshal(a) // they are strings
	state, err := s.sessions.seal("attempt", plain)
	if err != nil {
		return "", s.provider.fail("its cookies cannot be sealed", err)
	}
	address, err := s.provider.authorizationURL(r.Context(), state, a)
	if err == nil {
		setCookie(w, s.browser, a.Browser, attemptLife)
	}
	return address, err
}

// ownRoute returns "/" in place of anything that a browser could read as another site, or as a path above ours.
func ownRoute(route string) string {
	u, err := url.ParseRequestURI(route)
	if err != nil || len(route) > maxReturn || !strings.HasPrefix(route, "/") ||
		strings.ContainsAny(u.Path, `\#`) || strings.Contains(u.Path, "//") || strings.Contains(u.Path, "/.") {
		return "/"
	}
	return u.RequestURI()
}

// Finish takes the provider's answer, and begins a session. It returns the route to go on to.
func (s *SignIn) Finish(w http.ResponseWriter, r *http.Request) (route string, err error) {
	var a attempt
	answer := r.URL.Query()
	plain, ok := s.sessions.open("attempt", answer.Get("state"), attemptLife)
	if !ok || json.Unmarshal(plain, &a) != nil {
		return "", ErrStale
	}
	if c, err := r.Cookie(s.browser.Name); err != nil || subtle.ConstantTimeCompare([]byte(c.Value), []byte(a.Browser)) != 1 {
		return "", ErrStale
	}
	if answer.Has("error") {
		return "", s.provider.refusal(answer.Get("error"))
	}
	groups, err := s.provider.groups(r.Context(), answer.Get("code"), a)
	if err != nil {
		return "", err
	}
	return a.Return, s.sessions.begin(w, groups)
}

// SignOut ends a request's session, if it has one.
func (s *SignIn) SignOut(w http.ResponseWriter, r *http.Request) { s.sessions.end(w, r) }

// ProviderSignOut returns the address at which a visitor can sign out of the provider too, or "".
func (s *SignIn) ProviderSignOut(r *http.Request) string { return s.provider.signOutURL(r.Context()) }

// Problem tells the operator what last went wrong with the provider, unless a sign-in has worked since.
func (s *SignIn) Problem() string { return s.provider.problem() }
