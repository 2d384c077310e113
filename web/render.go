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
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/web/brand"
)

//go:embed templates
var templateFiles embed.FS

// A view is a page to show. Its template defines "main", which is given Data, and may redefine the layout's other blocks.
type view struct {
	// Template is the name of a file in templates/pages, without ".html".
	Template string
	Title    i18n.Message
	// Status is 200 when zero.
	Status int
	// Query fills the search box.
	Query string
	// Refresh makes the page reload itself after so many seconds.
	Refresh int
	// CountsUnanswered and Account change the header, and what the footer promises. They are set by render.
	CountsUnanswered bool
	Account          account
	Data             any
}

// frame is what the layout is given.
type frame struct {
	view
	Title          string
	Header, Footer []navLink
	Languages      []languageLink
}

// A languageLink leads to the same page in a language.
type languageLink struct {
	navLink
	Code string
}

type navLink struct {
	Label, Href string
	Current     bool
}

// views holds each page's template in one language, joined with the layout and the shared parts.
type views struct {
	pages  map[string]*template.Template
	links  links
	brand  brand.Brand
	routes []route
	locale i18n.Locale
}

// Layout returns the frame, parts and functions of the public pages, for pages that are served beside them
// in the same design. Its template "layout" says what it must be given.
func Layout(public *url.URL, zone *time.Location) *template.Template {
	return layout(newLinks(public), brand.Brand{Brand: config.Default().Brand}, i18n.English, zone)
}

func layout(l links, b brand.Brand, locale i18n.Locale, zone *time.Location) *template.Template {
	branding := template.FuncMap{"brand": func() brand.Brand { return b }, "brandFile": l.brandFile}
	return template.Must(template.New("").Funcs(templateFuncs(l, locale, zone)).Funcs(branding).ParseFS(templateFiles, "templates/*.html"))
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

func newViews(l links, b brand.Brand, routes []route, locale i18n.Locale, zone *time.Location) *views {
	locale = locale.Branded(b.Name)
	return &views{pages: ParsePages(layout(l, b, locale, zone), templateFiles), brand: b, links: l, routes: routes, locale: locale}
}

// viewsKey tells the readers apart whose pages differ: by their language, and by whether the links name it.
type viewsKey struct {
	code   string
	chosen bool
}

// allViews parses the templates for each kind of reader when the first one comes.
func (s *server) allViews() map[viewsKey]func() *views {
	all := map[viewsKey]func() *views{}
	for _, locale := range i18n.All {
		for _, chosen := range []bool{false, true} {
			all[viewsKey{locale.Code(), chosen}] = sync.OnceValue(func() *views {
				return newViews(s.links.keeping(reader{locale, chosen}), s.brand, s.routeTable, locale, s.Config.Timezone.Location)
			})
		}
	}
	return all
}

// frame links to the page in each language, at the address that href gives.
func (v *views) frame(page view, href func(i18n.Locale) string) frame {
	f := frame{view: page, Title: v.locale.Say(page.Title)}
	for _, l := range i18n.All {
		f.Languages = append(f.Languages, languageLink{navLink{l.Name(), href(l), l.Code() == v.locale.Code()}, l.Code()})
	}
	return f
}

// html returns a whole page. Its address marks its link in the navigation.
func (v *views) html(page view, address *url.URL) ([]byte, error) {
	here := url.URL{Path: address.Path, RawQuery: address.RawQuery}
	f := v.frame(page, func(l i18n.Locale) string { return v.links.in(l).path(here.RequestURI()) })
	link := func(r route) navLink {
		return navLink{v.locale.Text(r.Label), v.links.page(r), r.Path == address.Path}
	}
	for _, path := range v.brand.HeaderLinks {
		f.Header = append(f.Header, link(v.routes[slices.IndexFunc(v.routes, func(r route) bool { return r.Path == path && r.Label != "" })]))
	}
	for _, r := range v.routes {
		if r.Label != "" && !slices.Contains(v.brand.HeaderLinks, r.Path) {
			f.Footer = append(f.Footer, link(r))
		}
	}
	for _, own := range v.brand.FooterLinks {
		f.Footer = append(f.Footer, navLink{Label: own.Label, Href: own.URL})
	}
	var out bytes.Buffer
	err := v.pages[page.Template].ExecuteTemplate(&out, "layout", f)
	return out.Bytes(), err
}

func (s *server) render(w http.ResponseWriter, r *http.Request, page view) error {
	rd := readerOf(r)
	page.CountsUnanswered, page.Account = s.Unanswered != nil, s.account(r)
	body, err := s.views[viewsKey{rd.Code(), rd.chosen}]().html(page, r.URL)
	if err != nil {
		slog.Error("a template failed", "template", page.Template, "error", err)
		return errInternal
	}
	s.speak(w, r)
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
