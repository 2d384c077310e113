package admin

import (
	"strings"

	"freshet/crawl/source/credentials"
)

// credentialFields are typed in the console. A command or a script may send the text of a file instead, as the field "credentials".
var credentialFields = []field{
	{Name: "username", Label: "Username", Hint: "To sign in to the site. Credentials are never shown again; leave these fields empty to keep them.", Control: textBox, Rare: true, Secret: true},
	{Name: "password", Label: "Password", Control: secretBox, Rare: true, Secret: true},
	{Name: "login_page", Label: "Login page", Hint: "The page with the form for these two. Without it, they are sent by HTTP Basic.", Example: "/login", Control: textBox, Rare: true, Secret: true},
	{Name: "login_fields", Label: "More fields of the login form", Hint: "One on each line. Hidden fields are found without this.", Example: "domain=staff", Control: textArea, Rare: true, Secret: true},
	{Name: "headers", Label: "Headers that sign in", Hint: "One on each line, such as a token or a cookie.", Example: "Authorization: Bearer …", Control: textArea, Rare: true, Secret: true},
	{Name: "no_credentials", Label: "Delete its credentials", Hint: "Its pages stay closed unless it is public.", Control: checkBox, Rare: true},
	{Name: "credentials", Control: scriptOnly, Secret: true},
}

// typedCredentials returns nil if none were given.
func typedCredentials(f *form) *credentials.Credentials {
	c := credentials.Credentials{Username: f.text("username"), Password: f.values.Get("password"), Headers: f.pairs("headers", ":")}
	if page, fields := f.text("login_page"), f.pairs("login_fields", "="); page != "" || fields != nil {
		c.Form = &credentials.LoginForm{URL: page, Fields: fields}
	}
	var err error
	switch typed := !c.Equal(credentials.Credentials{}); {
	case typed && f.values.Has("credentials"):
		f.faultIn("credentials", "give either this or the single fields")
	case typed:
		err = c.Validate()
	case f.values.Has("credentials"):
		c, err = credentials.Read(strings.NewReader(f.values.Get("credentials")))
	default:
		return nil
	}
	f.complain(err)
	return &c
}

// pairs reads a field with a name and a value on each line.
func (f *form) pairs(name, separator string) (pairs map[string]string) {
	for _, line := range f.lines(name) {
		key, value, found := strings.Cut(line, separator)
		if !found {
			f.faultIn(name, "write each line as name"+separator+"value")
		}
		if pairs == nil {
			pairs = map[string]string{}
		}
		pairs[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	return pairs
}
