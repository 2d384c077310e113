package web

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"freshet/internal/i18n"
	"freshet/web/auth"
)

const (
	signInPath    = "/auth/sign-in"
	signOutPath   = "/auth/sign-out"
	signedOutPath = "/auth/signed-out"
)

// account is what a page's header offers. Both are empty where there is no provider.
type account struct{ SignIn, SignOut string }

func (s *server) signIn() *auth.SignIn {
	if s.Auth == nil {
		return nil
	}
	return s.Auth.SignIn
}

func (s *server) account(r *http.Request) account {
	switch method := auth.Of(r.Context()).Method; {
	case method == auth.ByCookie:
		return account{SignOut: s.linksFor(r).path(signOutPath)}
	case method == auth.Stranger && s.signIn() != nil:
		return account{SignIn: s.signInLink(r)}
	}
	return account{}
}

// signInLink leads back to the page of a request.
func (s *server) signInLink(r *http.Request) string {
	l, here := s.linksFor(r), url.URL{Path: r.URL.Path, RawQuery: r.URL.RawQuery}
	next := l.language + here.RequestURI()
	switch {
	case r.URL.Path == signInPath:
		next = r.URL.Query().Get("next")
	case strings.HasPrefix(r.URL.Path, "/auth/"):
		next = l.language + "/"
	}
	return l.path(signInPath) + "?next=" + url.QueryEscape(next)
}

// withProvider makes a route that exists only where a provider is set.
func (s *server) withProvider(handle func(*auth.SignIn, http.ResponseWriter, *http.Request) error) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		if s.signIn() == nil {
			return errNotFound
		}
		w.Header().Set("Cache-Control", "no-store")
		if err := s.signIns.admit(w, r); err != nil { // each may make a request of the provider
			return err
		}
		switch err := handle(s.signIn(), w, r); {
		case errors.Is(err, auth.ErrStale):
			return &problem{http.StatusBadRequest, i18n.New("sign_in.failed_title"), i18n.New("sign_in.stale")}
		case errors.Is(err, auth.ErrDenied):
			return &problem{http.StatusForbidden, i18n.New("sign_in.failed_title"), i18n.New("sign_in.denied")}
		case errors.Is(err, auth.ErrProvider):
			return &problem{http.StatusServiceUnavailable, i18n.New("sign_in.failed_title"), i18n.New("sign_in.provider_down")}
		default:
			return err
		}
	}
}

// seeOther is http.Redirect without its tidying of the path, and without a body that repeats the address.
func seeOther(w http.ResponseWriter, address string) error {
	w.Header().Set("Location", address)
	w.WriteHeader(http.StatusSeeOther)
	return nil
}

func (s *server) beginSignIn(in *auth.SignIn, w http.ResponseWriter, r *http.Request) error {
	if address := s.publicSignIn(r); address != "" {
		return seeOther(w, address)
	}
	address, err := in.Begin(w, r, r.URL.Query().Get("next"))
	if err != nil {
		return err
	}
	return seeOther(w, address)
}

func (s *server) finishSignIn(in *auth.SignIn, w http.ResponseWriter, r *http.Request) error {
	route, err := in.Finish(w, r)
	if err != nil {
		return err
	}
	return seeOther(w, s.links.path(route))
}

func (s *server) signOut(in *auth.SignIn, w http.ResponseWriter, r *http.Request) error {
	in.SignOut(w, r) // another site's form comes without the cookie
	return seeOther(w, s.linksFor(r).path(signedOutPath))
}

func (s *server) signedOutPage(in *auth.SignIn, w http.ResponseWriter, r *http.Request) error {
	if auth.Of(r.Context()).SignedIn {
		return seeOther(w, s.linksFor(r).path("/"))
	}
	return s.render(w, r, view{Template: "signed-out", Title: i18n.New("sign_in.signed_out"), Data: account{s.signInLink(r), in.ProviderSignOut(r)}})
}
