package admin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"freshet/internal/journal"
)

// confirmed is the field that a person's yes adds to a form.
const confirmed = "confirmed"

// An action has a form at its path, and is done by a POST there.
type action struct {
	Path, Title, About, Button string
	// Tab is the page that it belongs to, and that shows how it goes.
	Tab    string
	Fields []field
	// Fill, if set, gives the form's first values in place of the query.
	Fill func(caller, url.Values) (url.Values, error)
	// Prepare reads the form and does nothing yet.
	Prepare func(*form) task
}

var actions = slices.Concat(sourceActions, pathActions, pageActions, pushActions, upkeepActions)

// formView is an action's form, or the question before it is done.
type formView struct {
	action
	Values url.Values
	Fault  string
	Task   task
}

// Uploads, Filled and Unfolded are for the template.
func (v formView) Uploads() bool {
	return slices.ContainsFunc(v.Fields, func(f field) bool { return f.Control == fileBox })
}

type filledField struct {
	field
	Value string
}

func (v formView) Filled(rare bool) (filled []filledField) {
	for _, f := range v.Fields {
		value := strings.Join(v.Values[f.Name], "\n")
		if f.Control == secretBox && v.Fault == "" { // a secret comes back only from a form that was just sent, never from a link
			value = ""
		}
		if f.Rare == rare && f.Control != scriptOnly {
			filled = append(filled, filledField{f, value})
		}
	}
	return filled
}

func (v formView) Unfolded() bool {
	return slices.ContainsFunc(v.Filled(true), func(f filledField) bool { return f.Value != "" })
}

func (c *console) showForm(x exchange, a action) (err error) {
	if x.wantsJSON() {
		return problemf(http.StatusMethodNotAllowed, "Send a POST to do this.")
	}
	values := x.r.URL.Query()
	if a.Fill != nil {
		if values, err = a.Fill(c.caller(x), values); err != nil {
			return err
		}
	}
	return c.render(x, http.StatusOK, view{Template: "form", Title: a.Title, Tab: a.Tab, Data: formView{action: a, Values: values}})
}

func (c *console) act(x exchange, a action) error {
	var t task
	f, err := readForm(x, a.Fields)
	if err == nil {
		t = a.Prepare(f)
		err = errors.Join(f.faults...)
	}
	if err == nil && t.Ask != nil && !x.wantsJSON() && !f.values.Has(confirmed) {
		t.Question, t.Warning = t.Ask(c.caller(x))
	}
	again := func(status int, template, fault string) error {
		return c.render(x, status, view{Template: template, Title: a.Title, Tab: a.Tab, Data: formView{a, f.values, fault, t}})
	}
	switch {
	case err != nil && x.wantsJSON():
		return problemf(http.StatusBadRequest, "%v", err)
	case err != nil:
		return again(http.StatusBadRequest, "form", err.Error())
	case t.Question != "" && !x.wantsJSON() && !f.values.Has(confirmed):
		return again(http.StatusOK, "confirm", "")
	}

	via, key := x.via(), fmt.Sprintf("%s?%s %x", a.Path, f.values.Encode(), sha256.Sum256(f.file))
	j, err := c.jobs.start(key, a.Tab, t, func(ctx context.Context, progress func(string)) caller {
		return caller{ctx, c.Client(via, progress)}
	})
	if err != nil {
		return err
	}
	report := j.await(x)
	if report.State == journal.ActionFailed && a.mendable(report) && !x.wantsJSON() {
		return again(http.StatusUnprocessableEntity, "form", strings.Join(append([]string{report.Error}, report.Notes...), "\n"))
	}
	return c.answerWith(x, j, report)
}

// mendable reports a failure that is best shown with what was typed.
func (a action) mendable(report jobReport) bool {
	return report.Version == "" && slices.ContainsFunc(a.Fields, func(f field) bool { return f.Required && f.Control != hidden })
}
