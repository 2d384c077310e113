package web

import (
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"time"

	"freshet/index"
	"freshet/internal/i18n"
	"freshet/internal/nullable"
)

const (
	suggestionsType    = "application/x-suggestions+json"
	defaultSuggestions = 8
	maxSuggestions     = 20
)

type suggestAnswer struct {
	Query       string   `json:"query" doc:"What was typed."`
	Suggestions []string `json:"suggestions" doc:"Completions drawn from the index, never from other visitors' queries. Each finds a page under the filters."`
}

func suggestOperation() *operation {
	return &operation{
		ID: "suggest", Summary: i18n.New("api.suggest"), Answer: reflect.TypeFor[suggestAnswer](), Limited: true,
		Parameters: append([]parameter{
			textParameter("q", i18n.New("api.typed"), "riv"),
			numberParameter("limit", i18n.New("api.completions"), defaultSuggestions, 1, maxSuggestions),
		}, filterParameters()...),
	}
}

func (s *server) suggestAPI(w http.ResponseWriter, r *http.Request) error {
	answer, err := s.suggest(w, r)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, answer)
}

// suggestForBrowsers answers in the form of the OpenSearch suggestions extension.
func (s *server) suggestForBrowsers(w http.ResponseWriter, r *http.Request) error {
	answer, err := s.suggest(w, r)
	if err != nil {
		return err
	}
	body, err := json.Marshal([]any{answer.Query, answer.Suggestions})
	if err != nil {
		return err
	}
	return write(w, http.StatusOK, suggestionsType, body)
}

func (s *server) suggest(w http.ResponseWriter, r *http.Request) (suggestAnswer, error) {
	f := parameters(r)
	answer := suggestAnswer{Query: f.Get("q"), Suggestions: []string{}}
	if err := s.suggestions.admit(w, r); err != nil {
		return answer, err
	}
	limit, err := f.number("limit", defaultSuggestions, 1, maxSuggestions)
	if err != nil || strings.TrimSpace(answer.Query) == "" {
		return answer, err
	}
	filter, err := f.filter(time.Now())
	if err != nil {
		return answer, err
	}
	found, err := s.Searcher.Suggest(r.Context(), answer.Query, filter, limit)
	if errors.Is(err, index.ErrNoVersion) {
		return answer, nil
	}
	answer.Suggestions = nullable.EmptyIfNil(found)
	return answer, err
}
