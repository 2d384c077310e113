package web

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"freshet/internal/i18n"
)

// Replica is what the pages need in place of the daemon's stages. They then serve only the routes that are not DaemonOnly.
type Replica struct {
	// Ready returns ErrNoCopy, ErrCatchingUp, ErrCutOff or another error while nothing may be answered.
	Ready func() error
	// Names are those of this machine, under which it answers as it does under the public URL's.
	Names     []string
	AllPublic func() bool
	// IsOwnSource reports whether Options.IsOwn holds for all the pages of a source.
	IsOwnSource func(url string) bool
}

// Why a replica does not answer.
var (
	ErrNoCopy     error = notReady(i18n.New("replica.no_copy"))
	ErrCatchingUp error = notReady(i18n.New("replica.catching_up"))
	ErrCutOff     error = notReady(i18n.New("replica.cut_off"))
)

var errDaemonOnly = &problem{http.StatusMisdirectedRequest, i18n.New("replica.elsewhere_title"), i18n.New("replica.elsewhere")}

// NotReady is for a cause that the operator has to mend, and so is told in English alone.
func NotReady(sentence string) error { return notReady(i18n.Plain(sentence)) }

func notReady(detail i18n.Message) *problem {
	return &problem{http.StatusServiceUnavailable, i18n.New("problem.upgrading_title"), detail}
}

// replicaRoutes stand for the operator's.
var replicaRoutes = []route{
	{Path: "/admin", NoRobots: true}, {Path: "/admin/{rest...}"}, {Method: http.MethodPost, Path: "/admin/{rest...}"}, {Path: "/metrics", NoRobots: true},
}

// becomeReplica keeps the daemon's routes in the table, so that links, robots.txt and the API's description are the same on every machine.
func (s *server) becomeReplica() {
	s.Operator = map[string]http.Handler{}
	for _, r := range replicaRoutes {
		s.Operator[r.pattern()] = http.NotFoundHandler()
		r.DaemonOnly, r.Open = true, true
		s.routeTable = append(s.routeTable, r)
	}
	for i, r := range s.routeTable {
		if r.DaemonOnly {
			s.routeTable[i].Handle = s.daemonOnly
		}
	}
	s.links.elsewhere = true
	s.heldOrigins = &heldOrigins{searcher: s.Searcher}
}

func (s *server) daemonOnly(w http.ResponseWriter, r *http.Request) error {
	s.fail(w, r, !strings.Contains(r.Header.Get("Accept"), "text/html"), errDaemonOnly)
	return nil
}

// answerUnready answers for a replica that is not ready, and reports whether it has. That comes before any look at the visitor,
// since the settings and keys by which they would be judged are missing or out of date too.
func (s *server) answerUnready(w http.ResponseWriter, r *http.Request, path string, isAPI bool) bool {
	if s.Replica == nil {
		return false
	}
	err := s.Replica.Ready()
	if err == nil && path == healthPath {
		err = s.Searcher.Healthy(r.Context())
	}
	if err == nil {
		return false
	}
	r = withPath(r, path)
	switch p := problemOf(err); {
	case path == healthPath:
		_ = write(w, p.Status, plainText, []byte(s.inEnglish(p.Detail)+"\n"))
	case strings.HasPrefix(path, "/static/"): // for the page that says so
		s.mux.ServeHTTP(w, r)
	default:
		if isAPI {
			s.allowOrigin(w, r)
		}
		s.fail(w, r, isAPI || path == mcpPath, p)
	}
	return true
}

func isUnready(err error) bool {
	return errors.Is(err, ErrNoCopy) || errors.Is(err, ErrCatchingUp) || errors.Is(err, ErrCutOff)
}

// isReplicaName reports whether a request is for this replica by a name of its own. Over TLS, the certificate vouches for the name.
func (s *server) isReplicaName(r *http.Request, name string) bool {
	return s.Replica != nil && (r.TLS != nil || slices.ContainsFunc(s.Replica.Names, func(own string) bool { return strings.EqualFold(own, name) }))
}

// publicSignIn returns where to begin signing in, if that is not here: the provider sends visitors back to the public URL,
// which gets no cookie from a replica's own address. The mark ends the detour behind a proxy that rewrites Host.
func (s *server) publicSignIn(r *http.Request) string {
	query := r.URL.Query()
	if s.Replica == nil || query.Has("public") || strings.EqualFold((&url.URL{Host: r.Host}).Hostname(), s.PublicURL.Hostname()) {
		return ""
	}
	query.Set("public", "true")
	return s.links.origin + s.linksFor(r).path(signInPath) + "?" + query.Encode()
}
