package web

import (
	"net/http"
	"reflect"
	"strings"

	"freshet/internal/i18n"
	"freshet/internal/nullable"
)

// An operation describes a JSON route. The schema of its answer is read from the Go type that the handler sends.
type operation struct {
	ID         string
	Summary    i18n.Message
	Parameters []parameter
	Answer     reflect.Type
	// Limited marks a route under the rate limit.
	Limited bool
}

type parameter struct {
	Name        string        `json:"name"`
	In          string        `json:"in"`
	Description i18n.Sentence `json:"description"`
	Required    bool          `json:"required,omitempty"`
	Schema      schema        `json:"schema"`
	Example     string        `json:"example,omitempty"`
}

func textParameter(name string, description i18n.Message, example string) parameter {
	return parameter{Name: name, In: "query", Description: i18n.Sentence{Message: description}, Schema: schema{Type: types{"string"}}, Example: example}
}

func choiceParameter(name string, description i18n.Message, choices ...string) parameter {
	return parameter{Name: name, In: "query", Description: i18n.Sentence{Message: description}, Schema: schema{Type: types{"string"}, Enum: choices}}
}

func numberParameter(name string, description i18n.Message, fallback, least, most int) parameter {
	return parameter{Name: name, In: "query", Description: i18n.Sentence{Message: description},
		Schema: schema{Type: types{"integer"}, Default: &fallback, Minimum: &least, Maximum: &most}}
}

func flagParameter(name string, description i18n.Message) parameter {
	return parameter{Name: name, In: "query", Description: i18n.Sentence{Message: description}, Schema: schema{Type: types{"boolean"}}}
}

// object is a JSON object of the description, which is only ever written.
type object map[string]any

func (s *server) openAPI(w http.ResponseWriter, r *http.Request) error {
	paths := map[string]object{}
	for _, r := range s.routeTable {
		if r.API == nil {
			continue
		}
		if paths[r.Path] == nil {
			paths[r.Path] = object{}
		}
		paths[r.Path][strings.ToLower(r.method())] = r.API.describe()
	}
	s.allowOrigin(w, r)
	return writeJSON(w, http.StatusOK, object{
		"openapi": "3.1.0",
		"info": object{"title": "Freshet", "version": s.Version,
			"description": "Every text is plain, times are RFC 3339, and a value that is not known is null."},
		"servers": []object{{"url": s.links.absolute("")}},
		"paths":   paths,
	})
}

func (o *operation) describe() object {
	response := func(description string, t reflect.Type) object {
		return object{"description": description, "content": object{"application/json": object{"schema": schemaOf(t)}}}
	}
	failure := reflect.TypeFor[errorAnswer]()
	responses := map[string]object{
		"200": response("The answer.", o.Answer),
		"503": response("No answer could be had just now.", failure),
	}
	if len(o.Parameters) > 0 {
		responses["400"] = response("A parameter is wrong or past a limit.", failure)
	}
	if o.Limited {
		responses["429"] = response("The rate limit was passed.", failure)
		responses["429"]["headers"] = object{"Retry-After": object{"description": "Seconds to wait.", "schema": schema{Type: types{"integer"}}}}
	}
	return object{"operationId": o.ID, "summary": o.Summary.String(), "parameters": nullable.EmptyIfNil(o.Parameters), "responses": responses}
}
