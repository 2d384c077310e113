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

	"freshet/web/admin/access"
)

const (
	// So many wrong credentials get a plain refusal, and then one more in each period.
	failureBurst  = 20
	failurePeriod = 6 * time.Second
	maxSignInBody = 4 << 10
)

var (
	errSignedOut  = &problem{http.StatusUnauthorized, "Sign in with the link that `freshet admin` prints. A script sends the token from `freshet admin token` as `Authorization: Bearer TOKEN`, and Prometheus that from `freshet admin token --metrics`."}
	errBadSession = &problem{http.StatusUnauthorized, "Your session has ended. `freshet admin` prints a new link."}
	errBadToken   = &problem{http.StatusUnauthorized, "That is not a token in force. `freshet admin token` prints the one for scripts, and with `--metrics` the one for Prometheus."}
	errReadOnly   = &problem{http.StatusForbidden, "That token only reads /metrics. `freshet admin token` prints the one for scripts."}
	errBadCode    = &problem{http.StatusUnauthorized, "That link has been used, has expired or is incomplete. `freshet admin` prints a new one."}
	errTooMany    = &problem{http.StatusTooManyRequests, "Too many wrong credentials have been tried, and this was one more. A new link from `freshet admin` works at once, and so does the right token."}
	errOtherSite  = &problem{http.StatusForbidden, "The request came from another site, so nothing was done. Open the console at the address in public_url and try there."}
)

// door decides who is the operator. It never looks at where a request comes from: a reverse proxy comes from loopback too.
type door struct {
	keys    *access.Keyring
	origins *http.CrossOriginProtection
	// cookie is the session cookie, without its value.
	cookie   http.Cookie
	failures *rate.Limiter
	warning  rate.Sometimes
}

func newDoor(keys *access.Keyring, public *url.URL, path string) *door {
	d := &door{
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
	_ = d.origins.AddTrustedOrigin(public.Scheme + "://" + strings.ToLower(public.Host))
	return d
}

func (d *door) refuseOtherSites(r *http.Request) error {
	if d.origins.Check(r) != nil {
		return errOtherSite
	}
	return nil
}

// admit returns nil for a request with a session in force, or with a token that reaches as far as is needed.
func (d *door) admit(x exchange, needed access.Reach) error {
	if token, ok := x.token(); ok {
		reach, err := d.keys.CheckToken(token)
		if err == nil && reach != access.Everything && reach != needed {
			return errReadOnly
		}
		return d.judge(x, err, errBadToken)
	}
	session, ok := d.session(x)
	if !ok {
		return errSignedOut
	}
	err := d.keys.CheckSession(session)
	if errors.Is(err, access.ErrUnknown) {
		d.setSession(x, "", -time.Second)
	}
	return d.judge(x, err, errBadSession)
}

// judge turns the keyring's answer into the caller's. Only wrong credentials draw on the allowance,
// and only they are refused when it is spent, so a stranger cannot lock the operator out.
func (d *door) judge(x exchange, err error, refusal *problem) error {
	switch {
	case err == nil:
		return nil
	case !errors.Is(err, access.ErrUnknown):
		d.warning.Do(func() { slog.Error("the console cannot check credentials", "error", err) })
		return &problem{http.StatusServiceUnavailable, "The credentials cannot be checked just now. The daemon's log says why."}
	case d.failures.Allow():
		return refusal
	}
	d.warning.Do(func() { slog.Warn("many wrong credentials are being tried on the console or /metrics") })
	x.w.Header().Set("Retry-After", strconv.Itoa(int(failurePeriod.Seconds())))
	return errTooMany
}

func (d *door) session(x exchange) (string, bool) {
	cookie, err := x.r.Cookie(d.cookie.Name)
	if err != nil {
		return "", false
	}
	return cookie.Value, true
}

// setSession deletes the cookie if life is negative.
func (d *door) setSession(x exchange, session string, life time.Duration) {
	cookie := d.cookie
	cookie.Value, cookie.MaxAge = session, int(life.Seconds())
	http.SetCookie(x.w, &cookie)
}

// showSignIn uses up nothing, so a link previewer may fetch it.
func (c *console) showSignIn(x exchange) error {
	return c.render(x, http.StatusOK, view{Template: "sign-in", Title: "Sign in", Data: ""})
}

// signIn takes a whole link, or the code at its end.
func (c *console) signIn(x exchange) error {
	x.r.Body = http.MaxBytesReader(x.w, x.r.Body, maxSignInBody)
	link := strings.TrimSpace(x.r.PostFormValue("link"))
	session, err := c.Keys.Redeem(link[strings.LastIndexByte(link, '#')+1:])
	if err := c.door.judge(x, err, errBadCode); err != nil {
		return err
	}
	c.Record("sign in")
	c.door.setSession(x, session, access.SessionLife)
	return c.redirect(x, home)
}

func (c *console) signOut(x exchange) error {
	if session, ok := c.door.session(x); ok {
		if err := c.Keys.EndSession(session); err != nil {
			return err
		}
		c.Record("sign out")
	}
	c.door.setSession(x, "", -time.Second)
	return c.redirect(x, signInPath)
}
