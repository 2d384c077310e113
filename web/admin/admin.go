// Package admin is the operator's API and the console, under /admin. It also guards /metrics.
//
// One route serves three callers. A browser gets HTML that is complete without JavaScript, a script that brings the token gets
// JSON, and a command gets the same JSON over the data folder's socket. The routes decide nothing: each calls its stage.
//
// A new operation is a method of its stage, and a page or an action in the file of its topic.
package admin

import (
	"context"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"freshet/crawl/archive"
	"freshet/freshness/indexnow"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/rights"
	"freshet/serve/curation"
	"freshet/serve/inspect"
	"freshet/web/admin/access"
	"freshet/web/admin/api"
	"freshet/web/admin/health"
	"freshet/web/unanswered"
)

const (
	home       = "/admin"
	signInPath = home + "/sign-in"
)

// Options are the stages that the routes call. Most come with the Monitor.
type Options struct {
	*health.Monitor
	// Dir is the data folder.
	Dir       string
	PublicURL page.PublicURL
	IndexNow  *indexnow.Endpoint
	Inspector *inspect.Inspector
	Curation  *curation.Manager
	Importer  archive.Receiver
	Keys      *access.Keyring
	// Unanswered is nil unless the searches that find nothing are counted.
	Unanswered *unanswered.Counter
}

// Server is safe for concurrent use.
type Server struct {
	Options
	public    *url.URL
	auth      *authenticator
	jobs      *jobs
	templates func() map[string]*template.Template
}

// New returns a server. The actions that it starts are stopped when ctx ends.
func New(ctx context.Context, o Options) (*Server, error) {
	public, err := url.Parse(string(o.PublicURL))
	if err != nil {
		return nil, err
	}
	s := &Server{Options: o, public: public, jobs: &jobs{ctx: rights.AsOperator(ctx)}}
	s.auth = newAuthenticator(o.Keys, public, s.path(home))
	s.templates = sync.OnceValue(s.parseTemplates)
	return s, nil
}

// A topic is the pages and actions about one thing.
type topic struct {
	pages   []adminPage
	actions []action
}

// topics is the whole API. The console's tabs come in this order.
func (s *Server) topics() []topic {
	return []topic{
		s.overviewTopic(), s.sourcesTopic(), s.crawlTopic(), s.refreshTopic(), s.quarantineTopic(), s.releasesTopic(), s.meaningTopic(), s.removalsTopic(),
		s.curationTopic(), s.submissionsTopic(), s.trackersTopic(), s.keysTopic(), s.unansweredTopic(), s.clusterTopic(), s.alertsTopic(),
		s.activityTopic(), s.contentTopic(), s.reportsTopic(), s.upkeepTopic(), s.credentialsTopic(),
	}
}

type handler func(exchange) error

// handlers maps "METHOD /path" to its handler. What is for commands only is left out unless local is set.
func (s *Server) handlers(local bool) map[string]handler {
	all := map[string]handler{
		"GET /admin/jobs/{id}":       s.showJob,
		"POST /admin/jobs/{id}/stop": s.stopJob,
	}
	for _, t := range s.topics() {
		for _, p := range t.pages {
			if local || !p.Local {
				all["GET "+p.Path] = func(x exchange) error { return s.showPage(x, p) }
			}
		}
		for _, a := range t.actions {
			if !a.Local {
				all["GET "+a.Path] = func(x exchange) error { return s.showForm(x, a) }
			}
			if local || !a.Local {
				all["POST "+a.Path] = func(x exchange) error { return s.act(x, a) }
			}
		}
	}
	return all
}

// Routes are for the public listener, by "METHOD /path". Each checks the credentials itself.
func (s *Server) Routes() map[string]http.Handler {
	metrics := sync.OnceValue(s.Metrics)
	routes := map[string]http.Handler{
		"GET " + signInPath:    s.unguarded(s.showSignIn),
		"POST " + signInPath:   s.unguarded(s.signIn),
		"POST /admin/sign-out": s.guarded(access.Everything, s.signOut),
		"GET /metrics": s.guarded(access.MetricsOnly, func(x exchange) error {
			metrics().ServeHTTP(x.w, x.r)
			return nil
		}),
	}
	for pattern, handle := range s.handlers(false) {
		needed := access.Everything
		if pattern == "POST "+refreshPath {
			needed = access.RefreshOnly
		}
		routes[pattern] = s.guarded(needed, handle)
	}
	return routes
}

// Local is the handler for commands. It checks no credentials, so it must never be served on a network.
func (s *Server) Local() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range s.handlers(true) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			x := exchange{w: w, r: r.WithContext(rights.AsOperator(r.Context())), local: true}
			if err := handle(x); err != nil {
				s.fail(x, err)
			}
		})
	}
	return mux
}

// Wait returns once every action has ended.
func (s *Server) Wait() { s.jobs.wait() }

func (s *Server) guarded(needed access.Scope, handle handler) http.Handler {
	return s.unguarded(func(x exchange) error {
		if err := s.auth.admit(x, needed); err != nil {
			return err
		}
		x.r = x.r.WithContext(rights.AsOperator(x.r.Context()))
		return handle(x)
	})
}

func (s *Server) unguarded(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Cache-Control", "no-store")
		h.Set("X-Robots-Tag", "noindex, nofollow")
		h.Set("Referrer-Policy", "same-origin") // under no-referrer a form would come with "Origin: null"
		x := exchange{w: w, r: r}
		err := s.auth.refuseOtherSites(r)
		if err == nil {
			err = handle(x)
		}
		if err != nil {
			s.fail(x, err)
		}
	})
}

// path places a route under the public URL.
func (s *Server) path(route string) string { return s.public.EscapedPath() + route }

// exchange is a request and the way to answer it.
type exchange struct {
	w http.ResponseWriter
	r *http.Request
	// local is set for a command's request.
	local bool
}

// token returns the bearer token, if one came. A proxy's own Basic credentials are ignored.
func (x exchange) token() (string, bool) {
	scheme, token, _ := strings.Cut(x.r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

func (x exchange) via() journal.Via {
	if x.local {
		return journal.ViaCommand
	}
	if _, ok := x.token(); ok {
		return journal.ViaScript
	}
	return journal.ViaConsole
}

func (x exchange) accepts(mediaType string) bool {
	return strings.Contains(x.r.Header.Get("Accept"), mediaType)
}

func (x exchange) wantsJSON() bool {
	return x.via() != journal.ViaConsole || x.accepts("application/json") || x.accepts(api.ProgressType)
}

func (x exchange) param(name string) string { return strings.TrimSpace(x.r.URL.Query().Get(name)) }

// number returns a parameter's value if it is a number above zero, and otherwise the fallback.
func (x exchange) number(name string, fallback int) int {
	if n, err := strconv.Atoi(x.param(name)); err == nil && n > 0 {
		return n
	}
	return fallback
}
