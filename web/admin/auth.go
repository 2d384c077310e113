package admin

import (
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"freshet/internal/journal"
	"freshet/web/admin/access"
)

const (
	// failureBurst wrong credentials get a plain refusal, and one more in each failurePeriod. Any beyond that get a 429.
	failureBurst  = 20
	failurePeriod = 6 * time.Second
	maxSignInBody = 4 << 10
)

var (
	errSignedOut   = &problem{http.StatusUnauthorized, "Sign in with the link that `freshet admin` prints. A script sends the token from `freshet admin token` as `Authorization: Bearer TOKEN`, and Prometheus that from `freshet admin token --metrics`."}
	errBadSession  = &problem{http.StatusUnauthorized, "Your session has ended. `freshet admin` prints a new link."}
	errBadToken    = &problem{http.StatusUnauthorized, "That is not a token in force. `freshet admin token` prints the one for scripts, and with `--metrics` the one for Prometheus."}
	errReadOnly    = &problem{http.StatusForbidden, "That token only reads /metrics. `freshet admin token` prints the one for scripts."}
	errRefreshOnly = &problem{http.StatusForbidden, "That token only refreshes sources, by POST /admin/refresh. `freshet admin token` prints the one for scripts."}
	errBadCode     = &problem{http.StatusUnauthorized, "That link has been used, has expired or is incomplete. `freshet admin` prints a new one."}
	errTooMany     = &problem{http.StatusTooManyRequests, "Too many wrong credentials have been tried, and this was one more. A new link from `freshet admin` works at once, and so does the right token."}
	errOtherSite   = &problem{http.StatusForbidden, "The request came from another site, so nothing was done. Open the console at the address in public_url and try there."}
)

// authenticator decides who is the operator. It never looks at where a request comes from: a reverse proxy comes from loopback too.
type authenticator struct {
	keys    *access.Keyring
	origins *http.CrossOriginProtection
	// cookie is the session cookie, without its value.
	cookie   http.Cookie
	failures *rate.Limiter
	warning  rate.Sometimes
}

func newAuthenticator(keys *access.Keyring, public *url.URL, path string) *authenticator {
	a := &authenticator{
		keys:    keys,
		origins: http.NewCrossOriginProtection(),
		cookie: http.Cookie{
			// Cookies know no ports, so two installations on one host need different names.
			Name: fmt.Sprintf("freshet_session_%08x", crc32.ChecksumIEEE([]byte(public.Host))),
			Path: path, HttpOnly: true, Secure: public.Scheme == "https",
			SameSite: http.SameSiteLaxMode, // a link in an alert opens signed in, and no GET changes anything
		},
		failures: rate.NewLimiter(rate.Every(failurePeriod), failureBurst),
		warning:  rate.Sometimes{Interval: time.Hour},
	}
	// A proxy may rewrite Host. The settings have checked the URL.
	_ = a.origins.AddTrustedOrigin(public.Scheme + "://" + strings.ToLower(public.Host))
	return a
}

func (a *authenticator) refuseOtherSites(r *http.Request) error {
	if a.origins.Check(r) != nil {
		return errOtherSite
	}
	return nil
}

// admit returns nil for a request with a valid session, or with a token whose scope includes the needed one.
func (a *authenticator) admit(x exchange, needed access.Scope) error {
	if token, ok := x.token(); ok {
		scope, err := a.keys.CheckToken(token)
		switch {
		case err != nil || scope == access.Everything || scope == needed:
			return a.refusal(x, err, errBadToken)
		case scope == access.RefreshOnly:
			return errRefreshOnly
		}
		return errReadOnly
	}
	session, ok := a.session(x)
	if !ok {
		return errSignedOut
	}
	err := a.keys.CheckSession(session)
	if errors.Is(err, access.ErrUnknown) {
		a.setSession(x, "", -time.Second)
	}
	return a.refusal(x, err, errBadSession)
}

// refusal turns the keyring's error, if any, into the caller's. Only wrong credentials draw on the allowance,
// and only they are refused when it is spent, so a stranger cannot lock the operator out.
func (a *authenticator) refusal(x exchange, err error, wrong *problem) error {
	switch {
	case err == nil:
		return nil
	case !errors.Is(err, access.ErrUnknown):
		a.warning.Do(func() { slog.Error("the console cannot check credentials", "error", err) })
		return &problem{http.StatusServiceUnavailable, "The credentials cannot be checked just now. The daemon's log says why."}
	case a.failures.Allow():
		return wrong
	}
	a.warning.Do(func() { slog.Warn("many wrong credentials are being tried on the console or /metrics") })
	x.w.Header().Set("Retry-After", strconv.Itoa(int(failurePeriod.Seconds())))
	return errTooMany
}

func (a *authenticator) session(x exchange) (string, bool) {
	cookie, err := x.r.Cookie(a.cookie.Name)
	if err != nil {
		return "", false
	}
	return cookie.Value, true
}

// setSession deletes the cookie if life is negative.
func (a *authenticator) setSession(x exchange, session string, life time.Duration) {
	cookie := a.cookie
	cookie.Value, cookie.MaxAge = session, int(life.Seconds())
	http.SetCookie(x.w, &cookie)
}

// showSignIn does not use up the sign-in code, so a link previewer may fetch it.
func (s *Server) showSignIn(x exchange) error {
	return s.render(x, http.StatusOK, view{Template: "sign-in", Title: "Sign in", Data: ""})
}

// signIn takes a whole link, or the code at its end.
func (s *Server) signIn(x exchange) error {
	x.r.Body = http.MaxBytesReader(x.w, x.r.Body, maxSignInBody)
	link := strings.TrimSpace(x.r.PostFormValue("link"))
	session, err := s.Keys.Redeem(link[strings.LastIndexByte(link, '#')+1:])
	if err := s.auth.refusal(x, err, errBadCode); err != nil {
		return err
	}
	s.recordSession("sign in")
	s.auth.setSession(x, session, access.SessionLife)
	return s.redirect(x, home)
}

func (s *Server) signOut(x exchange) error {
	if session, ok := s.auth.session(x); ok {
		if err := s.Keys.EndSession(session); err != nil {
			return err
		}
		s.recordSession("sign out")
	}
	s.auth.setSession(x, "", -time.Second)
	return s.redirect(x, signInPath)
}

func (s *Server) recordSession(name string) {
	s.record(journal.Action{Began: time.Now().UTC(), Via: journal.ViaConsole, Name: name}, journal.ActionDone)
}
