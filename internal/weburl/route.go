package weburl

import (
	"net/url"
	"regexp"
	"strings"
)

// A route is a fragment that begins with #/ or #!, by which a script chooses the page to show. The normal form has none.
// The pages of a rendered source are named by a normal form with the route, if any, put back.

// Route returns the route of any link or address, with its #. It is empty if there is none, or if it names the front page, as #/ does.
// A second # begins a place within the page, and is cut.
func Route(raw string) string {
	_, fragment, _ := strings.Cut(strings.TrimFunc(raw, isPadding), "#")
	fragment, _, _ = strings.Cut(fragment, "#")
	if !strings.HasPrefix(fragment, "/") && !strings.HasPrefix(fragment, "!") {
		return ""
	}
	path, query, _ := strings.Cut(fragment, "?")
	route := escapePath(path)
	if query = cleanQuery(query); query != "" {
		route += "?" + strings.ReplaceAll(escapePath(query[1:]), "%3F", "?")
	}
	if route == "/" || route == "!" || route == "!/" {
		return ""
	}
	return "#" + route
}

// WithRoute returns a URL in normal form with the route of the link or address that it was made from, if there is room for it.
func WithRoute(normal, raw string) string {
	if route := Route(raw); normal != "" && len(normal)+len(route) <= MaxLength {
		return normal + route
	}
	return normal
}

// WithoutRoute returns the URL that is requested for a page.
func WithoutRoute(page string) string {
	document, _, _ := strings.Cut(page, "#")
	return document
}

// HasRoute reports whether a page is named by a route.
func HasRoute(page string) bool { return strings.Contains(page, "#") }

// Where the fragment is taken by routes, a section's id follows the route: as #/page?id=ID in docsify, and as #/page#ID elsewhere.
// The anchor of such a section is the link to that id on the front page.
var routedAnchor = regexp.MustCompile(`^(#!?/)(#|\?id=)`)

// AnchorID returns the id of the element that a section's anchor leads to.
func AnchorID(anchor string) string {
	if !strings.HasPrefix(anchor, "#") {
		return anchor
	}
	return anchor[len(routedAnchor.FindString(anchor)):]
}

// WithAnchor returns the link to a section of a page.
func WithAnchor(page, anchor string) string {
	id := (&url.URL{Fragment: AnchorID(anchor)}).EscapedFragment()
	front, joint := "", "#"
	if parts := routedAnchor.FindStringSubmatch(anchor); parts != nil {
		front, joint = parts[1], parts[2]
	}
	if !HasRoute(page) {
		page += front
	}
	if joint == "#" {
		return page + joint + id
	}
	if _, route, _ := strings.Cut(page, "#"); strings.Contains(route, "?") {
		joint = "&id="
	}
	return page + joint + url.QueryEscape(AnchorID(anchor))
}
