package web

import (
	"errors"
	"net/http"
	"strings"

	"freshet/index"
	"freshet/internal/i18n"
)

// A problem is an error whose words are meant for the visitor.
type problem struct {
	Status        int
	Title, Detail i18n.Message
}

func (p *problem) Error() string { return p.Detail.String() }

var (
	errNotFound = &problem{http.StatusNotFound, i18n.New("problem.not_found_title"),
		i18n.New("problem.not_found")}
	errInternal = &problem{http.StatusInternalServerError, i18n.New("problem.internal_title"),
		i18n.New("problem.internal")}
	errUnavailable = &problem{http.StatusServiceUnavailable, i18n.New("problem.unavailable_title"),
		i18n.New("problem.unavailable")}
	errUpgrading = &problem{http.StatusServiceUnavailable, i18n.New("problem.upgrading_title"),
		i18n.New("problem.upgrading")}
	errBusy = &problem{http.StatusServiceUnavailable, i18n.New("problem.busy_title"),
		i18n.New("problem.busy")}
)

func badRequest(code string, args ...any) *problem {
	return &problem{http.StatusBadRequest, i18n.New("problem.bad_request_title"), i18n.New(code, args...)}
}

// problemView keeps the filters in the search box, so that the next try is as narrow as this one.
type problemView struct {
	*problem
	Kept map[string][]string
	// SignIn is set where signing in is the remedy.
	SignIn string
	// Elsewhere is the page at the public URL, if a replica was asked for one of the daemon's by another name.
	Elsewhere string
}

// errorAnswer is the body of every error from a JSON route.
type errorAnswer struct {
	Error string `json:"error" doc:"What is wrong, in plain words."`
}

func (s *server) inEnglish(m i18n.Message) string { return i18n.English.Branded(s.brand.Name).Say(m) }

// problemOf returns what a visitor may be told of an error. One that is not meant for visitors is neither shown nor logged,
// because it may quote the query or name a file; whoever made the error knows what is safe to log.
func problemOf(err error) *problem {
	if limit, ok := errors.AsType[*index.LimitError](err); ok {
		return badRequest("list.item", "text", limit.Reason)
	} else if own, ok := errors.AsType[*problem](err); ok {
		return own
	} else if errors.Is(err, index.ErrOutdated) {
		return errUpgrading
	}
	return errUnavailable
}

// fail tells the visitor of an error.
func (s *server) fail(w http.ResponseWriter, r *http.Request, asJSON bool, err error) {
	p := problemOf(err)
	if p.Status == http.StatusServiceUnavailable && w.Header().Get("Retry-After") == "" {
		w.Header().Set("Retry-After", "2")
	}
	if asJSON {
		err = writeJSON(w, p.Status, errorAnswer{s.inEnglish(p.Detail)})
	} else {
		f := parameters(r)
		data := problemView{problem: p, Kept: f.usableFilters()}
		if p == errSignInFirst || strings.HasPrefix(r.URL.Path, "/auth/") {
			data.SignIn = s.account(r).SignIn
		}
		if p == errDaemonOnly && !strings.EqualFold(r.Host, s.PublicURL.Host) {
			data.Elsewhere = s.links.origin + s.linksFor(r).path(r.URL.RequestURI())
		}
		v := view{Template: "error", Title: p.Title, Status: p.Status, Query: f.Get("q"), Data: data}
		if p == errUpgrading || isUnready(p) {
			v.Refresh = waitingRefresh
		}
		err = s.render(w, r, v)
	}
	if err != nil {
		http.Error(w, s.inEnglish(p.Detail), p.Status)
	}
}
