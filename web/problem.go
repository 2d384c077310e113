package web

import (
	"errors"
	"fmt"
	"net/http"

	"freshet/index"
)

// A problem is an error whose words are meant for the visitor.
type problem struct {
	Status        int
	Title, Detail string
}

func (p *problem) Error() string { return p.Detail }

var (
	errNotFound = &problem{http.StatusNotFound, "Nothing at this address",
		"There is no such page here. The address may be mistyped or out of date."}
	errInternal = &problem{http.StatusInternalServerError, "Something went wrong",
		"The fault is ours, not yours. Please try again."}
	errUnavailable = &problem{http.StatusServiceUnavailable, "No answer just now",
		"The search could not answer in time. Please try again in a moment."}
	errUpgrading = &problem{http.StatusServiceUnavailable, "Search will be back shortly",
		"This search engine was upgraded, and is rebuilding its index. Please try again in a moment."}
	errBusy = &problem{http.StatusServiceUnavailable, "Too busy just now",
		"More searches are arriving than can be answered. Please try again in a moment."}
)

func badRequest(format string, args ...any) *problem {
	return &problem{http.StatusBadRequest, "That request cannot be answered", fmt.Sprintf(format, args...)}
}

// problemView keeps the filters in the search box, so that the next try is as narrow as this one.
type problemView struct {
	*problem
	Kept map[string][]string
}

// errorAnswer is the body of every error from a JSON route.
type errorAnswer struct {
	Error string `json:"error" doc:"What is wrong, in plain words."`
}

// fail tells the visitor of an error. One that is not meant for visitors is neither shown nor logged,
// because it may quote the query or name a file; whoever made the error knows what is safe to log.
func (s *server) fail(w http.ResponseWriter, r *http.Request, asJSON bool, err error) {
	p := errUnavailable
	if limit, ok := errors.AsType[*index.LimitError](err); ok {
		p = badRequest("%s", limit.Reason)
	} else if own, ok := errors.AsType[*problem](err); ok {
		p = own
	} else if errors.Is(err, index.ErrOutdated) {
		p = errUpgrading
	}
	if p.Status == http.StatusServiceUnavailable && w.Header().Get("Retry-After") == "" {
		w.Header().Set("Retry-After", "2")
	}
	if asJSON {
		err = writeJSON(w, p.Status, errorAnswer{p.Detail})
	} else {
		f := parameters(r)
		v := view{Template: "error", Title: p.Title, Status: p.Status, Query: f.Get("q"), Data: problemView{p, f.usableFilters()}}
		if p == errUpgrading {
			v.Refresh = waitingRefresh
		}
		err = s.render(w, r, v)
	}
	if err != nil {
		http.Error(w, p.Detail, p.Status)
	}
}
