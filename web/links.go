package web

import (
	"net/url"
	"strings"

	"freshet/internal/i18n"
)

// links places the routes under the public URL.
type links struct {
	origin string
	// base is the sub-path without a final slash, as a link spells it; plainBase is the same, decoded.
	base, plainBase string
	// language is such as "/ru" if the links keep a chosen language.
	language string
	// elsewhere is set on a replica, whose own address lacks the daemon's routes.
	elsewhere bool
}

func newLinks(public *url.URL) links {
	return links{
		origin:    public.Scheme + "://" + public.Host,
		base:      strings.TrimRight(public.EscapedPath(), "/"),
		plainBase: strings.TrimRight(public.Path, "/"),
	}
}

// path is for links between pages. It names no host, so it holds under whatever name the visitor used.
func (l links) path(route string) string { return l.base + l.language + route }

// page is path for a route of the table.
func (l links) page(r route) string {
	if r.DaemonOnly && l.elsewhere {
		return l.origin + l.path(r.Path)
	}
	return l.path(r.Path)
}

// in returns links that choose a language.
func (l links) in(locale i18n.Locale) links {
	l.language = "/" + locale.Code()
	return l
}

// keeping returns links that keep the reader's language, if it was chosen by a link.
func (l links) keeping(rd reader) links {
	if rd.chosen {
		return l.in(rd.Locale)
	}
	return l
}

// absolute is for addresses that are used away from our pages. It names no language.
func (l links) absolute(route string) string { return l.origin + l.base + route }

// naming is absolute for a feed, whose reader may send no Accept-Language. So it names the language, unless that is English by default.
func (l links) naming(locale i18n.Locale, route string) string {
	if locale.Code() == i18n.English.Code() && l.language == "" {
		return l.absolute(route)
	}
	return l.origin + l.in(locale).path(route)
}

// strip takes the sub-path off a request's path, if it is there.
func (l links) strip(path string) (string, bool) {
	rest, ok := strings.CutPrefix(path, l.plainBase)
	if !ok || l.plainBase == "" || (rest != "" && rest[0] != '/') {
		return "", false
	}
	return "/" + strings.TrimPrefix(rest, "/"), true
}
