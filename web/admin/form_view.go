package admin

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// formView is an action's form, or the question before it is done.
type formView struct {
	action
	Values            url.Values
	Fault             string
	Question, Warning string
}

type filledField struct {
	field
	Value string
}

// Uploads reports whether the form has a file.
func (v formView) Uploads() bool {
	return slices.ContainsFunc(v.Fields, func(f field) bool { return f.Control == fileBox })
}

// Filled returns the rare fields or the others, with their values.
func (v formView) Filled(rare bool) (filled []filledField) {
	for _, f := range v.Fields {
		value := strings.Join(v.Values[f.Name], "\n")
		if f.Secret || (f.Control == secretBox && v.Fault == "") { // a secret comes back only from a form that was just sent, never from a link
			value = ""
		}
		if f.Rare == rare && f.Control != scriptOnly && (v.Omits == nil || !v.Omits(v.Values, f)) {
			filled = append(filled, filledField{f, value})
		}
	}
	return filled
}

// DroppedSecrets reports whether something was typed that the form does not show again.
func (v formView) DroppedSecrets() bool {
	return v.Fault != "" && slices.ContainsFunc(v.Fields, func(f field) bool { return f.Secret && v.Values.Get(f.Name) != "" })
}

// Unfolded reports whether a rare field is filled in.
func (v formView) Unfolded() bool {
	return v.DroppedSecrets() || slices.ContainsFunc(v.Filled(true), func(f filledField) bool { return f.Value != "" })
}

func (s *Server) showForm(x exchange, a action) (err error) {
	if x.wantsJSON() {
		return problemf(http.StatusMethodNotAllowed, "Send a POST to do this.")
	}
	values := x.r.URL.Query()
	if a.Fill != nil {
		if values, err = a.Fill(values); err != nil {
			return err
		}
	}
	return s.renderForm(x, http.StatusOK, "form", formView{action: a, Values: values})
}

func (s *Server) renderForm(x exchange, status int, template string, form formView) error {
	return s.render(x, status, view{Template: template, Title: form.Title, Tab: form.Tab, Data: form})
}
