// Package admin serves the operator's pages at /admin, and guards /metrics. It decides nothing itself:
// each page and each action calls the operation that the CLI calls. Pages are complete without JavaScript,
// and a script that brings the token gets the same as JSON.
package admin

import (
	"context"
	"html/template"
	"net/http"
	"strings"
	"sync"

	"freshet/cmd/freshet/daemon"
	"freshet/internal/journal"
	"freshet/web/admin/access"
)

const (
	home       = "/admin"
	signInPath = home + "/sign-in"
)

type console struct {
	daemon.Host
	door      *door
	jobs      *jobs
	templates func() map[string]*template.Template
}

// New returns the console of a running daemon. What it starts is stopped when ctx ends.
func New(ctx context.Context, host daemon.Host) daemon.Console {
	c := &console{Host: host, jobs: &jobs{ctx: ctx}}
	c.door = newDoor(host.Keys, host.PublicURL, c.path(home))
	c.templates = sync.OnceValue(c.parseTemplates)
	return c
}

// Link is the address that signs in with a code. A browser keeps what follows # to itself, so no proxy logs it.
func Link(publicURL, code string) string {
	return strings.TrimSuffix(publicURL, "/") + signInPath + "#" + code
}

// path places a route under the public URL.
func (c *console) path(route string) string {
	return strings.TrimRight(c.PublicURL.EscapedPath(), "/") + route
}

// Routes puts every route but the two of signing in behind the door.
func (c *console) Routes() map[string]http.Handler {
	guarded := map[string]func(exchange) error{
		"POST /admin/sign-out":       c.signOut,
		"GET /admin/jobs/{id}":       c.showJob,
		"POST /admin/jobs/{id}/stop": c.stopJob,
	}
	for _, p := range sections {
		guarded["GET "+p.Path] = func(x exchange) error { return c.showPage(x, p) }
	}
	for _, a := range actions {
		guarded["GET "+a.Path] = func(x exchange) error { return c.showForm(x, a) }
		guarded["POST "+a.Path] = func(x exchange) error { return c.act(x, a) }
	}
	routes := map[string]http.Handler{
		"GET " + signInPath:  c.handler(c.showSignIn),
		"POST " + signInPath: c.handler(c.signIn),
		"GET /metrics":       c.guard(access.MetricsOnly, c.metrics),
	}
	for pattern, handle := range guarded {
		routes[pattern] = c.guard(access.Everything, handle)
	}
	return routes
}

func (c *console) guard(needed access.Reach, handle func(exchange) error) http.Handler {
	return c.handler(func(x exchange) error {
		if err := c.door.admit(x, needed); err != nil {
			return err
		}
		return handle(x)
	})
}

// Wait returns once the actions in the background have ended.
func (c *console) Wait() { c.jobs.wait() }

func (c *console) handler(handle func(exchange) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Cache-Control", "no-store")
		h.Set("X-Robots-Tag", "noindex, nofollow")
		h.Set("Referrer-Policy", "same-origin") // under no-referrer a form would come with "Origin: null"
		x := exchange{w, r}
		err := c.door.refuseOtherSites(r)
		if err == nil {
			err = handle(x)
		}
		if err != nil {
			c.fail(x, err)
		}
	})
}

func (c *console) metrics(x exchange) error {
	c.Metrics.ServeHTTP(x.w, x.r)
	return nil
}

// exchange is a request and the way to answer it.
type exchange struct {
	w http.ResponseWriter
	r *http.Request
}

// token returns the bearer token, if one came. A proxy's own Basic credentials are none of our business.
func (x exchange) token() (string, bool) {
	scheme, token, _ := strings.Cut(x.r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

func (x exchange) via() journal.Via {
	if _, ok := x.token(); ok {
		return journal.ViaScript
	}
	return journal.ViaConsole
}

func (x exchange) wantsJSON() bool {
	return x.via() == journal.ViaScript || strings.Contains(x.r.Header.Get("Accept"), "application/json")
}

func (x exchange) param(name string) string { return strings.TrimSpace(x.r.URL.Query().Get(name)) }

// caller is the way to the daemon's operations for one request or one job.
type caller struct {
	ctx    context.Context
	client *daemon.Client
}

func (c *console) caller(x exchange) caller {
	return caller{x.r.Context(), c.Client(x.via(), func(string) {})}
}

func ask[In, Out any](c caller, op daemon.Operation[In, Out], in In) (Out, error) {
	return op.Call(c.ctx, c.client, in)
}
