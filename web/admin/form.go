package admin

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1" // twice as fast, for the batches of an import

	"freshet/internal/weburl"
	"freshet/serve/removal"
)

// maxUpload is room for some hundred thousand addresses.
const maxUpload = 8 << 20

// control is the kind of a field. The template draws it.
type control string

const (
	textBox   control = "text"
	textArea  control = "lines"
	checkBox  control = "checkbox"
	secretBox control = "password"
	fileBox   control = "file"
	menu      control = "menu"
	hidden    control = "hidden"
	// scriptOnly is not drawn at all.
	scriptOnly control = "script"
)

type field struct {
	Name, Label, Hint, Example string
	Control                    control
	Choices                    []string
	Required                   bool
	// Rare fields are folded away until one of them is filled in.
	Rare bool
	// A Secret field is never drawn with a value, not even in a form that is shown again.
	Secret bool
}

// plainFields are those of an action that has no form.
func plainFields(names ...string) (fields []field) {
	for _, name := range names {
		fields = append(fields, field{Name: name, Control: scriptOnly})
	}
	return fields
}

// form is what was sent to an action. Its methods collect their errors in faults, so that all are reported at once.
type form struct {
	fields   []field
	values   url.Values
	fileName string
	file     []byte
	faults   []error
	// fromScript is set for any caller but a browser, and local for a command.
	fromScript, local bool
}

// readForm returns a form even with an error, so that it can be shown again.
func readForm(x exchange, fields []field) (*form, error) {
	f, r := &form{fields: fields, values: url.Values{}, fromScript: x.wantsJSON(), local: x.local}, x.r
	limit := int64(maxUpload)
	if x.local {
		limit = math.MaxInt64
	}
	r.Body = http.MaxBytesReader(x.w, r.Body, limit)
	var err error
	switch kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case kind == "multipart/form-data":
		err = r.ParseMultipartForm(maxUpload)
	case kind == "application/x-www-form-urlencoded" || r.ContentLength == 0:
		err = r.ParseForm()
	case kind == "application/json" && x.local:
		f.file, err = io.ReadAll(r.Body)
	default:
		return f, errors.New("send the fields as a form does: with curl, by --data-urlencode or -F")
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return f, fmt.Errorf("that is more than %d MiB; split the list, or give it to `freshet add --from`", maxUpload>>20)
	} else if err != nil {
		return f, fmt.Errorf("the form cannot be read: %w", err)
	}
	maps.Copy(f.values, r.Form)
	if file, header, err := r.FormFile("file"); err == nil {
		defer file.Close()
		f.fileName = header.Filename
		f.file, err = io.ReadAll(file)
		f.complain(err)
	}
	f.validate()
	return f, errors.Join(f.faults...)
}

// validate refuses an unknown field too: a script's misspelt "prefix" must not pass for none.
func (f *form) validate() {
	for name := range f.values {
		if name != confirmed && !slices.ContainsFunc(f.fields, func(known field) bool { return known.Name == name }) {
			f.complain(fmt.Errorf("this action has no field %q", name))
		}
	}
	for _, field := range f.fields {
		switch value := f.text(field.Name); {
		case field.Control == fileBox && f.fileName == "":
			f.faultIn(field.Name, "choose a file to upload")
		case field.Control != fileBox && field.Required && value == "":
			f.faultIn(field.Name, "fill this in")
		case field.Name == "url" && !f.fromScript && weburl.WithoutCredentials(value) != value:
			f.values.Set(field.Name, weburl.WithoutCredentials(value)) // the form is shown again
			f.faultIn(field.Name, "it holds a user name or password; give the address without them")
		case field.Control == menu && value != "" && !slices.Contains(field.Choices, value):
			f.faultIn(field.Name, "choose "+strings.Join(field.Choices, " or "))
		}
	}
}

func (f *form) complain(err error) {
	if err != nil {
		f.faults = append(f.faults, err)
	}
}

// faultIn names the field as a person sees it and as a script sends it.
func (f *form) faultIn(name, advice string) {
	i := slices.IndexFunc(f.fields, func(known field) bool { return known.Name == name })
	f.complain(fmt.Errorf("%s (`%s`): %s", cmp.Or(f.fields[i].Label, "A field"), name, advice))
}

func (f *form) text(name string) string { return strings.TrimSpace(f.values.Get(name)) }

// lines reads a field that has a value on each line, or is repeated.
func (f *form) lines(name string) (lines []string) {
	for line := range strings.Lines(strings.Join(f.values[name], "\n")) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func (f *form) checked(name string) bool {
	switch strings.ToLower(f.text(name)) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0", "":
	default:
		f.faultIn(name, "give true or false")
	}
	return false
}

// address brings what was typed to normal form. It is never a file's name.
func (f *form) address(typed string) string {
	address, err := weburl.Complete(typed)
	f.complain(err)
	return address
}

// pageAddress is address for a page or a source, which may have an smb or a file address.
func (f *form) pageAddress(typed string) string {
	address, err := weburl.CompletePage(typed)
	f.complain(err)
	return address
}

// decode reads the body of an action that takes JSON in place of fields.
func decode[T any](f *form) (data T) {
	f.complain(json.Unmarshal(f.file, &data))
	return data
}

// allInPlaceOf reads the switch "all". Either it or the named field must be given, so that a forgotten field does not mean
// everything.
func (f *form) allInPlaceOf(name string) bool {
	all := f.checked("all")
	if all == (f.text(name) != "") {
		f.faultIn(name, "give either this or `all`")
	}
	return all
}

// pageIn is form.address for a page, which in a rendered source may have a route.
func (s *Server) pageIn(f *form, typed string) string {
	url, err := s.Crawler.Sources.PageURL(weburl.WithRoute(f.pageAddress(typed), typed))
	f.complain(err)
	return url
}

func (s *Server) scopeIn(f *form) removal.Scope {
	return removal.Scope{URL: s.pageIn(f, f.text("url")), Prefix: f.checked("prefix")}
}
