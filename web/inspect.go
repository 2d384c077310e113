package web

import (
	"errors"
	"net/http"
	"reflect"
	"strings"
	"time"

	"freshet/crawl"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

type inspectView struct {
	Typed string
	// Fault says why what was typed is no address.
	Fault  i18n.Message
	Result *crawl.Inspection
	Steps  []stepView
}

// RouteCode is the message that says how the page was found, if that is known.
func (v inspectView) RouteCode() string {
	if v.Result.Route == nil {
		return ""
	}
	return "route." + string(*v.Result.Route)
}

func (s *server) inspect(w http.ResponseWriter, r *http.Request, typed string) (crawl.Inspection, error) {
	if err := s.searches.admit(w, r); err != nil {
		return crawl.Inspection{}, err
	}
	if err := parameters(r).checkRepeats(); err != nil {
		return crawl.Inspection{}, err
	}
	if typed == "" {
		return crawl.Inspection{}, badRequest("problem.no_url")
	}
	if _, err := weburl.CompletePage(typed); err != nil {
		return crawl.Inspection{}, badRequest("problem.bad_address", "cause", i18n.FromError(err))
	}
	return s.Inspect(r.Context(), typed)
}

func typedAddress(r *http.Request) string { return strings.TrimSpace(parameters(r).Get("url")) }

func (s *server) inspectPage(w http.ResponseWriter, r *http.Request) error {
	v := inspectView{Typed: typedAddress(r)}
	status := http.StatusOK
	if v.Typed != "" {
		found, err := s.inspect(w, r, v.Typed)
		if p, ok := errors.AsType[*problem](err); ok {
			v.Fault, status = p.Detail, p.Status
		} else if err != nil {
			return err
		} else {
			v.Result, v.Steps = &found, pathSteps(orZero(found.Published), orZero(found.Found), orZero(found.Indexed), orZero(found.Searchable))
			for i := range v.Steps { // only a waiting page is heading for its next step
				step := &v.Steps[i]
				step.Stopped = found.State != crawl.Waiting
				step.Next = step.Next && !step.Stopped
			}
		}
	}
	return s.render(w, r, view{Template: "inspect", Title: i18n.New("page.why_not_found"), Status: status, Data: v})
}

func orZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return *t
}

func inspectOperation() *operation {
	address := textParameter("url", i18n.New("api.url"), "https://example.org/page")
	address.Required = true
	return &operation{
		ID: "inspect", Summary: i18n.New("api.inspect"), Limited: true,
		Parameters: []parameter{address}, Answer: reflect.TypeFor[crawl.Inspection](),
	}
}

func (s *server) inspectAPI(w http.ResponseWriter, r *http.Request) error {
	found, err := s.inspect(w, r, typedAddress(r))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, found)
}
