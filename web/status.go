package web

import (
	"errors"
	"net/http"
	"reflect"

	"freshet/index"
	"freshet/internal/null"
)

type statusView struct {
	Status
	Answering bool
	Program   string
}

// Queries is for the template, whose helpers take an int.
func (v statusView) Queries() int { return int(*v.QueriesSinceStart) }

func (s *server) statusPage(w http.ResponseWriter, r *http.Request) error {
	status, err := s.Status(r.Context())
	if err != nil {
		return err
	}
	return s.render(w, r, view{Template: "status", Title: "Status",
		Data: statusView{status, s.Searcher.Healthy(r.Context()) == nil, s.Version}})
}

func statusOperation() *operation {
	return &operation{ID: "status", Summary: "Say how the installation is doing", Answer: reflect.TypeFor[Status]()}
}

func (s *server) statusAPI(w http.ResponseWriter, r *http.Request) error {
	status, err := s.Status(r.Context())
	if err != nil {
		return err
	}
	status.Notices = null.Never(status.Notices)
	return writeJSON(w, http.StatusOK, status)
}

func (s *server) health(w http.ResponseWriter, r *http.Request) error {
	status, words := http.StatusOK, "ok"
	if err := s.Searcher.Healthy(r.Context()); errors.Is(err, index.ErrNoVersion) {
		status, words = http.StatusServiceUnavailable, index.ErrNoVersion.Error()
	} else if errors.Is(err, index.ErrUnavailable) {
		status, words = http.StatusServiceUnavailable, "the cluster that holds the index is unavailable"
	} else if err != nil {
		status, words = http.StatusServiceUnavailable, "the live version does not answer"
	}
	return write(w, status, plainText, []byte(words+"\n"))
}
