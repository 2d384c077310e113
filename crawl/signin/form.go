package signin

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"freshet/crawl/source/credentials"
	"freshet/internal/i18n"
)

// form is an HTML form, with those of its controls that have names.
type form struct {
	action   string
	controls []control
}

type control struct {
	name, kind, value string
	checked           bool
}

func (f form) named(kinds ...string) (names []string) {
	for _, c := range f.controls {
		if slices.Contains(kinds, c.kind) {
			names = append(names, c.name)
		}
	}
	return names
}

func (f form) has(name string) bool {
	return slices.ContainsFunc(f.controls, func(c control) bool { return c.name == name })
}

// boxes names what a person types into. It is the same each time that a site shows its login form.
func (f form) boxes() string { return strings.Join(f.named("text", "email", "tel", "password"), " ") }

// postsTo reports whether the form on a page goes where a login does. One that goes to its own page may stand in for any.
func (f form) postsTo(page, login string) bool {
	path := func(address string) string { return address[:strings.IndexAny(address+"?", "?;")] }
	return path(f.action) == path(login) || path(f.action) == path(page)
}

// loginForm returns the form with one password box that has most of the credentials' fields. A form with two sets a new password.
func (p webPage) loginForm(c credentials.Credentials) (best form, found bool) {
	forms := slices.DeleteFunc(slices.Clone(p.forms), func(f form) bool { return len(f.named("password")) != 1 })
	if len(forms) == 0 {
		return form{}, false
	}
	lacks := func(f form) (count int) {
		for name := range cmp.Or(c.Form, &credentials.LoginForm{}).Fields {
			if !f.has(name) {
				count++
			}
		}
		return count
	}
	// Of a login form and one to register, the first has fewer boxes.
	return slices.MinFunc(forms, func(a, b form) int {
		return cmp.Or(lacks(a)-lacks(b), len(a.named("text", "email", "tel"))-len(b.named("text", "email", "tel")))
	}), true
}

// fill returns what a browser would send once the credentials are typed in. A form that they do not fit is not sent.
func (f form) fill(c credentials.Credentials) (values url.Values, problem i18n.Message) {
	values = url.Values{}
	submitted := false
	for _, control := range f.controls {
		switch control.kind {
		case "checkbox", "radio":
			if control.checked {
				values.Add(control.name, cmp.Or(control.value, "on"))
			}
		case "submit":
			if !submitted { // the one that Enter presses
				values.Add(control.name, control.value)
			}
			submitted = true
		case "button", "reset", "image", "file":
		default:
			values.Add(control.name, control.value)
		}
	}
	user, password := f.userBox(), f.named("password")[0]
	values.Set(password, c.Password)
	if user != "" && c.Username != "" {
		values.Set(user, c.Username)
	}
	for name, value := range c.Form.Fields {
		values.Set(name, value)
	}
	if values.Get(password) == "" || (user == "" && c.Username != "") || (user != "" && c.Username == "" && !f.fillsBox(values)) {
		return nil, i18n.New("signin.unfit", "fields", f.boxes())
	}
	return values, i18n.Message{}
}

// fillsBox reports whether something stands in a box beside the password, so that a misspelt name costs no try.
func (f form) fillsBox(values url.Values) bool {
	return slices.ContainsFunc(f.named("text", "email", "tel"), func(name string) bool { return values.Get(name) != "" })
}

// userBox returns the box for the username: one that is named like it, or else the last before the password.
func (f form) userBox() (name string) {
	for _, c := range f.controls {
		lower := strings.ToLower(c.name)
		switch {
		case c.kind == "password":
			return name
		case c.kind != "text" && c.kind != "email" && c.kind != "tel":
		case strings.Contains(lower, "user") || strings.Contains(lower, "login"):
			return c.name
		default:
			name = c.name
		}
	}
	return name
}
