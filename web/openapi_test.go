package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"
)

func (t *types) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]string)(t))
}

// description is the served document as a client reads it.
type description struct {
	Paths map[string]struct{ Get describedOperation }
}

type describedOperation struct {
	Parameters []parameter
	Responses  map[string]struct {
		Content map[string]struct{ Schema schema }
	}
}

// The handlers are called with every value that the description offers and with those just past its bounds,
// and in each state of the index. Every answer must be described, field by field.
func TestOpenAPIDescriptionHoldsAgainstTheHandlers(t *testing.T) {
	s := newSite(t)
	limited := newSite(t, func(o *Options) { o.Config.Web.RateLimit = 1e-6 })
	waiting, broken := newSite(t), newSite(t)
	waiting.beforeFirstVersion(Status{})
	broken.failWith(errors.New("down"))

	paths := decode[description](t, s.get("/api/v1/openapi.json", http.StatusOK)).Paths
	if _, ok := paths["/api/v1/search"]; !ok {
		t.Fatalf("search is not among %v", paths)
	}
	for path, item := range paths {
		op := item.Get
		call := func(on *site, name, value string) int {
			values := url.Values{}
			for _, p := range op.Parameters {
				if p.Required || p.Name == "q" {
					values.Set(p.Name, p.Example)
				}
			}
			values.Set(name, value)
			w := on.do(httptest.NewRequest(http.MethodGet, path+"?"+values.Encode(), nil))
			content, ok := op.Responses[strconv.Itoa(w.Code)].Content[w.Header().Get("Content-Type")]
			if !ok {
				t.Fatalf("%s?%s answers an undescribed %d", path, values.Encode(), w.Code)
			}
			if err := conform(decode[any](t, w), content.Schema); err != nil {
				t.Errorf("%s?%s: %v", path, values.Encode(), err)
			}
			return w.Code
		}
		for _, on := range []*site{s, waiting, broken} {
			call(on, "", "")
		}
		for _, p := range op.Parameters {
			good, bad := trials(p)
			for _, value := range slices.Concat(good, bad) {
				if code := call(s, p.Name, value); (code == http.StatusOK) != slices.Contains(good, value) {
					t.Errorf("%s with %s=%s answers %d", path, p.Name, value, code)
				}
			}
		}
		last := 0
		for range minBurst + 1 {
			last = call(limited, "", "")
		}
		if _, described := op.Responses["429"]; described != (last == http.StatusTooManyRequests) {
			t.Errorf("%s answers %d past the rate limit", path, last)
		}
	}
}

func trials(p parameter) (good, bad []string) {
	switch s := p.Schema; {
	case s.Enum != nil:
		return s.Enum, []string{"other"}
	case s.Maximum != nil:
		return []string{strconv.Itoa(*s.Minimum), strconv.Itoa(*s.Maximum)}, []string{strconv.Itoa(*s.Minimum - 1), strconv.Itoa(*s.Maximum + 1)}
	case s.Type[0] == "boolean":
		return []string{"true", "false"}, []string{"other"}
	}
	return []string{p.Example}, nil
}

// conform is stricter than JSON Schema: a field that is not described is an error.
func conform(value any, s schema) error {
	var kind string
	var faults []error
	switch v := value.(type) {
	case nil:
		kind = "null"
	case bool:
		kind = "boolean"
	case float64:
		if kind = "number"; v == math.Trunc(v) && slices.Contains(s.Type, "integer") {
			kind = "integer"
		}
	case string:
		if kind = "string"; s.Format == "date-time" {
			_, err := time.Parse(time.RFC3339, v)
			faults = append(faults, err)
		}
	case []any:
		kind = "array"
		for _, item := range v {
			faults = append(faults, conform(item, *cmp.Or(s.Items, &schema{})))
		}
	case map[string]any:
		kind = "object"
		for _, name := range s.Required {
			if _, ok := v[name]; !ok {
				faults = append(faults, fmt.Errorf("%s is missing", name))
			}
		}
		for name, field := range v {
			if err := conform(field, *cmp.Or(s.Values, new(s.Properties[name]))); err != nil {
				faults = append(faults, fmt.Errorf("%s: %w", name, err))
			}
		}
	}
	if !slices.Contains(s.Type, kind) {
		return fmt.Errorf("is %s, described as %v", kind, s.Type)
	}
	return errors.Join(faults...)
}
