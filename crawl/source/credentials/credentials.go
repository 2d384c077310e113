// Package credentials reads what an operator gives to sign in to a site. No error of it quotes a value.
package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"
)

// Method is a way to sign in.
type Method string

// The methods. Headers may accompany either of the others.
const (
	Basic   Method = "basic"
	Headers Method = "headers"
	Form    Method = "form"
)

// Credentials sign in to one site. Username and Password go into its login form if Form is set, and else into HTTP Basic.
type Credentials struct {
	Username string            `json:"username,omitempty"`
	Password string            `json:"password,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	Form     *LoginForm        `json:"form,omitempty"`
}

// LoginForm is a site's form.
type LoginForm struct {
	// URL is the page that has the form, perhaps relative. Without it, the form is sought where the source's URL leads.
	URL string `json:"url,omitempty"`
	// Fields are filled in by name.
	Fields map[string]string `json:"fields,omitempty"`
}

// Method returns the main way in which they sign in.
func (c Credentials) Method() Method {
	switch {
	case c.Form != nil:
		return Form
	case c.Username != "" || c.Password != "":
		return Basic
	}
	return Headers
}

// String keeps the values out of anything that prints them by mistake.
func (c Credentials) String() string { return string(c.Method()) + " credentials" }

// Equal reports whether two sign in alike.
func (c Credentials) Equal(other Credentials) bool {
	a, b := cmp.Or(c.Form, &LoginForm{}), cmp.Or(other.Form, &LoginForm{})
	return c.Method() == other.Method() && c.Username == other.Username && c.Password == other.Password &&
		maps.Equal(c.Headers, other.Headers) && a.URL == b.URL && maps.Equal(a.Fields, b.Fields)
}

// Header returns the headers of every request.
func (c Credentials) Header() http.Header {
	request := http.Request{Header: http.Header{}}
	for name, value := range c.Headers {
		request.Header.Set(name, strings.TrimSpace(value))
	}
	if c.Method() == Basic {
		request.SetBasicAuth(c.Username, c.Password)
	}
	return request.Header
}

// ownHeaders are the crawler's to set.
var ownHeaders = []string{
	"Host", "User-Agent", "Accept-Encoding", "Connection", "Content-Length", "Content-Type", "Transfer-Encoding", "Upgrade", "Proxy-Authorization",
	"If-None-Match", "If-Modified-Since", "Range",
}

// Validate says why they cannot be used, if they cannot.
func (c Credentials) Validate() error {
	for name, value := range c.Headers {
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return errors.New("a header's name has a space, a colon or another sign that HTTP does not allow")
		case slices.Contains(ownHeaders, http.CanonicalHeaderKey(name)):
			return fmt.Errorf("the header %s is the crawler's own; leave it out", http.CanonicalHeaderKey(name))
		case strings.TrimSpace(value) == "" || !httpguts.ValidHeaderFieldValue(strings.TrimSpace(value)):
			return errors.New("a header's value is empty, or has a line break or a control character")
		case c.Method() == Basic && strings.EqualFold(name, "Authorization"):
			return errors.New("give either a username and password or an Authorization header, not both")
		}
	}
	if strings.ContainsFunc(c.Username+c.Password, unicode.IsControl) {
		return errors.New(`the username or password has a line break or a control character; in TOML, put a text with a backslash in single quotes ('...')`)
	}
	switch method := c.Method(); {
	case method == Form:
		return c.validateForm()
	case method == Headers && len(c.Headers) == 0:
		return errors.New("there are no credentials; give a username and password, headers, or a form")
	case method == Basic && (c.Username == "" || c.Password == ""):
		return errors.New("a username and a password go together; give both")
	case strings.Contains(c.Username, ":"):
		return errors.New("HTTP Basic allows no colon in a username")
	}
	return nil
}

func (c Credentials) validateForm() error {
	if u, err := url.Parse(c.Form.URL); err != nil || u.User != nil {
		return errors.New("the form's url must be the address of the login page, with no username or password in it")
	}
	if c.Password == "" && len(c.Form.Fields) == 0 {
		return errors.New("there is nothing to fill the form with; give a username and password, or its fields by name")
	}
	return nil
}
