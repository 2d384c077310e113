package scope

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/publicsuffix"

	"freshet/internal/weburl"
)

// SameSite reports whether other lies in the registered domain of base, on the same port.
func SameSite(base, other string) bool {
	a, b := url.URL{Host: weburl.Host(base)}, url.URL{Host: weburl.Host(other)}
	domain := a.Hostname()
	if _, err := netip.ParseAddr(domain); err != nil {
		if registered, err := publicsuffix.EffectiveTLDPlusOne(domain); err == nil {
			domain = registered
		}
	}
	return a.Port() == b.Port() && strings.HasSuffix("."+b.Hostname(), "."+domain)
}

// Moved returns the folder of a site whose start, in the given folder, redirects from one URL to another.
// It returns "" for a redirect that could as well lead to a login form or to a page on somebody's platform.
func Moved(folder, from, to string, permanent bool) string {
	fromPath, _ := path(from)
	toPath, _ := path(to)
	counterpart := weburl.Origin(to) + folder[len(weburl.Origin(folder)):]
	near := SameSite(from, to) || weburl.Origin(from) == weburl.Origin(to)
	switch {
	case !near && !permanent:
		return ""
	case !strings.HasSuffix(fromPath, "/") && strings.HasPrefix(toPath, fromPath+"/"): // /docs was a folder after all
		return weburl.Origin(to) + fromPath + "/"
	case toPath == fromPath || (near && strings.HasPrefix(to, counterpart)):
		return counterpart
	case permanent && (near || strings.HasSuffix(toPath, "/")):
		return weburl.Folder(to)
	}
	return ""
}

// Home returns the folder of the site whose home page is at url.
func Home(url string) string {
	p, _ := path(url)
	if name := p[strings.LastIndexByte(p, '/')+1:]; name != "" && !strings.Contains(name, ".") {
		return weburl.Origin(url) + p + "/"
	}
	return weburl.Folder(url)
}

var (
	minorFeedURL   = regexp.MustCompile(`(?i)(^|[^a-z])(comments?|tags?|category|categories|cat|labels?|authors?)([^a-z]|$)`)
	minorFeedTitle = regexp.MustCompile(`(?i)\b(comments?|(tag|category) (feed|rss|atom)|tagged|posts by)\b|\b(tag|category):|kommentar|commentaires|comentarios|komentář|комментари`)
)

// MinorFeed reports whether a feed that a site's start page names carries only comments, or one tag or category.
// What the page's own address says does not count: an operator may have added a category on purpose.
func MinorFeed(page, feed, title string) bool {
	rest, under := strings.CutPrefix(feed, weburl.Folder(page))
	if !under {
		rest = feed[len(weburl.Origin(feed)):]
	}
	return minorFeedURL.MatchString(rest) || (minorFeedTitle.MatchString(title) && !minorFeedURL.MatchString(page[len(weburl.Origin(page)):]))
}

// FrontPageFor reports whether a canonical link sends an inner page to the site's front page,
// which is a common mistake in a template and would fold the whole site into one result.
func FrontPageFor(page, canonical string) bool {
	front := func(url string) bool {
		p, _ := path(url)
		return p == "/" || strings.HasPrefix(p, "/index.") || strings.HasPrefix(p, "/default.")
	}
	_, query := path(canonical)
	return query == "" && front(canonical) && !front(page)
}

// Above reports whether url is the index of a folder in which another page lies.
func Above(url, page string) bool {
	folder := weburl.Folder(url)
	return SamePage(url, folder) && strings.HasPrefix(page, folder) && !SamePage(url, page) && !strings.Contains(url, "?")
}

// SamePage reports whether two URLs differ only in their queries, a final slash, or the name of a folder's index.
func SamePage(a, b string) bool {
	bare := func(url string) string {
		url, _, _ = strings.Cut(url, "?")
		folder := weburl.Folder(url)
		if name := url[len(folder):]; strings.HasPrefix(name, "index.") || strings.HasPrefix(name, "default.") {
			url = folder
		}
		return strings.TrimSuffix(url, "/")
	}
	return bare(a) == bare(b)
}
