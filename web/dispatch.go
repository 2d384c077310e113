package web

import (
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"

	"freshet/freshness/probe"
	"freshet/internal/i18n"
)

const (
	contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; " +
		"connect-src 'self'; form-action 'self'; base-uri 'none'"
	noFraming = "; frame-ancestors 'none'"
)

// endpoint lets a ServeMux hold a route. The mux only matches: its own redirects would lose the sub-path.
type endpoint struct {
	route
	server *server
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if e.API != nil {
		e.server.allowOrigin(w, r)
	}
	if e.NoRobots {
		w.Header().Set("X-Robots-Tag", "noindex, nofollow")
	}
	defer func() {
		// net/http would log the visitor's address, and the panic's value may quote the query.
		if v := recover(); v != nil {
			slog.Error("a page panicked", "route", e.pattern(), "kind", fmt.Sprintf("%T", v), "stack", string(debug.Stack()))
			e.server.fail(w, r, e.API != nil, errInternal)
		}
	}()
	if err := e.server.admit(r); err != nil && !e.Open {
		e.server.refuse(w, r, e.API != nil, err)
		return
	}
	if s := e.server; s.Proxies != nil && s.Config.Web.RateLimit > 0 && searchRoutes[e.Path] && !probe.IsOwnRequest(r.Context()) {
		s.Proxies.observe(r, s.Config.Web.TrustedProxies, s.PublicURL)
	}
	if err := e.server.queue.serve(e.route, w, r); err != nil {
		e.server.fail(w, r, e.API != nil, err)
	}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", contentPolicy+noFraming)
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("X-DNS-Prefetch-Control", "off") // a look-up of each result's host would hint at the query
	h.Set("Cache-Control", "private, no-cache")

	// A proxy may or may not have stripped the sub-path, so both readings are tried.
	paths := []string{r.URL.Path}
	if inner, ok := s.links.strip(r.URL.Path); ok {
		paths = append(paths, inner)
	}
	if chosen, rest, ok := s.chooseLanguage(r, paths[len(paths)-1]); ok {
		r, paths = withPath(chosen, rest), []string{rest}
	}
	isAPI := strings.Contains(r.URL.Path, "/api/") || strings.HasSuffix(r.URL.Path, ".json")
	if s.answerUnready(w, r, paths[len(paths)-1], isAPI) {
		return
	}
	r, err := s.identify(w, r)
	if err != nil {
		s.refuse(w, withPath(r, paths[len(paths)-1]), isAPI, err)
		return
	}
	if err := s.checkHost(r); err != nil && !slices.Contains(paths, healthPath) {
		s.fail(w, r, isAPI, err)
		return
	}
	for _, path := range paths {
		if _, ok := s.find(r.Method, path); ok {
			s.mux.ServeHTTP(w, withPath(r, path))
			return
		}
	}
	s.unrouted(w, r, paths)
}

// unrouted answers a request that no route takes: a preflight, a wrong method, a stray slash or an unknown path.
func (s *server) unrouted(w http.ResponseWriter, r *http.Request, paths []string) {
	isAPI := strings.HasPrefix(paths[len(paths)-1], "/api/")
	var allowed []string
	for _, path := range paths {
		for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost} {
			if found, ok := s.find(method, path); ok && !slices.Contains(allowed, method) {
				allowed = append(allowed, method)
				isAPI = isAPI || found.API != nil
			}
		}
	}
	if isAPI {
		s.allowOrigin(w, r)
	}
	if err := s.admit(r); err != nil && r.Method != http.MethodOptions { // a preflight never has credentials
		s.refuse(w, withPath(r, paths[len(paths)-1]), isAPI, err)
		return
	}
	if len(allowed) > 0 {
		s.wrongMethod(w, r, strings.Join(allowed, ", "), isAPI)
		return
	}
	for _, path := range paths {
		other, hadSlash := strings.CutSuffix(path, "/")
		if !hadSlash {
			other += "/"
		}
		if _, ok := s.find(r.Method, other); ok {
			target := *withPath(r, other).URL
			http.Redirect(w, r, s.linksFor(r).path(target.RequestURI()), http.StatusTemporaryRedirect)
			return
		}
	}
	s.fail(w, withPath(r, paths[len(paths)-1]), isAPI, errNotFound)
}

func (s *server) wrongMethod(w http.ResponseWriter, r *http.Request, allowed string, isAPI bool) {
	w.Header().Set("Allow", allowed)
	if r.Method == http.MethodOptions {
		if isAPI {
			w.Header().Set("Access-Control-Allow-Methods", allowed)
			w.Header().Set("Access-Control-Allow-Headers", "*")
			w.Header().Set("Access-Control-Max-Age", "86400")
		}
		w.WriteHeader(http.StatusNoContent)
		return
	}
	s.fail(w, r, isAPI, &problem{http.StatusMethodNotAllowed, i18n.New("problem.method_title"), i18n.New("problem.method", "methods", allowed)})
}

func (s *server) find(method, path string) (route, bool) {
	handler, _ := s.mux.Handler(withPath(&http.Request{Method: method, URL: s.PublicURL}, path))
	e, ok := handler.(endpoint)
	return e.route, ok
}

func withPath(r *http.Request, path string) *http.Request {
	moved, u := *r, *r.URL
	u.Path, u.RawPath = path, ""
	moved.URL = &u
	return &moved
}
