package web

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"
)

//go:embed templates
var templateFiles embed.FS

// A view is a page to show. Its template defines "main", which is given Data, and may redefine the layout's other blocks.
type view struct {
	// Template is the name of a file in templates/pages, without ".html".
	Template string
	Title    string
	// Status is 200 when zero.
	Status int
	// Query fills the search box.
	Query string
	// Refresh makes the page reload itself after so many seconds.
	Refresh int
	Data    any
}

// frame is what the layout is given.
type frame struct {
	view
	Header, Footer []navLink
}

type navLink struct {
	Label, Href string
	Current     bool
}

// views holds each page's template, joined with the layout and the shared parts.
type views struct {
	pages  map[string]*template.Template
	links  links
	routes []route
}

// Layout returns the frame, parts and functions of the public pages, for pages that are served beside them
// in the same design. Its template "layout" says what it must be given.
func Layout(public *url.URL, zone *time.Location) *template.Template {
	return layout(newLinks(public), zone)
}

func layout(l links, zone *time.Location) *template.Template {
	return template.Must(template.New("").Funcs(templateFuncs(l, zone)).ParseFS(templateFiles, "templates/*.html"))
}

// ParsePages joins each file of templates/pages with the shared templates. They are named by the file, without ".html".
func ParsePages(shared *template.Template, files fs.FS) map[string]*template.Template {
	names, _ := fs.Glob(files, "templates/pages/*.html") // the pattern is well formed
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return pages
}

func newViews(l links, routes []route, zone *time.Location) *views {
	return &views{pages: ParsePages(layout(l, zone), templateFiles), links: l, routes: routes}
}

// html returns a whole page. The current path marks its link in the navigation.
func (v *views) html(page view, current string) ([]byte, error) {
	f := frame{view: page}
	for _, r := range v.routes {
		link := navLink{Href: v.links.path(strings.TrimSuffix(r.Path, "{$}")), Current: strings.TrimSuffix(r.Path, "{$}") == current}
		if link.Label = r.Header; link.Label != "" {
			f.Header = append(f.Header, link)
		}
		if link.Label = r.Footer; link.Label != "" {
			f.Footer = append(f.Footer, link)
		}
	}
	var out bytes.Buffer
	err := v.pages[page.Template].ExecuteTemplate(&out, "layout", f)
	return out.Bytes(), err
}

func (s *server) render(w http.ResponseWriter, r *http.Request, page view) error {
	body, err := s.views.html(page, r.URL.Path)
	if err != nil {
		slog.Error("a template failed", "template", page.Template, "error", err)
		return errInternal
	}
	return write(w, cmp.Or(page.Status, http.StatusOK), "text/html; charset=utf-8", body)
}

func writeJSON(w http.ResponseWriter, status int, answer any) error {
	body, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	return write(w, status, "application/json", append(body, '\n'))
}

// write sends a whole answer. It returns nil so that a handler can end with it: a visitor who has left is no error.
func write(w http.ResponseWriter, status int, contentType string, body []byte) error {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body))) // which spares the chunks, and a write
	w.WriteHeader(status)
	_, _ = w.Write(body)
	return nil
}
