// Package weburl gives each web address one spelling, its normal form, without
// changing which resource it names.
//
// A URL in normal form is absolute, http or https, and is what a browser would
// make of it (the WHATWG URL Standard). It has no fragment, user name, empty
// query or tracking parameter. Its path is escaped as RFC 3986 recommends, so
// net/url parses it and sends it unchanged. Its query keeps its order and bytes.
package weburl

import (
	"iter"
	"net/url"
	"strconv"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"freshet/internal/i18n"
)

// MaxLength is the longest normal form, in bytes. Sitemaps allow 2,048
// characters, and escaping lengthens those outside ASCII.
const MaxLength = 4096

// maxInput spares the parser inputs, such as data: URLs, that no trimming brings under MaxLength.
const maxInput = 4 * MaxLength

// The reasons for which a URL has no normal form.
var (
	errScheme  = i18n.NewError("address.scheme")
	ErrTooLong = i18n.NewError("address.too_long", "limit", strconv.Itoa(MaxLength))
	ErrInvalid = i18n.NewError("address.invalid")
)

// Normalize returns the normal form of an absolute URL.
func Normalize(raw string) (string, error) {
	if normal, ok := simpleAbsolute(raw); ok {
		return normal, nil
	}
	return parse("", raw)
}

// Resolve returns the normal form of ref as a link on the page at base.
func Resolve(base, ref string) (string, error) {
	b, err := NewBase(base)
	if err != nil {
		return "", err
	}
	return b.Resolve(ref)
}

// parse is the general case, which the fast paths must equal.
func parse(base, ref string) (string, error) {
	if len(ref) > maxInput {
		return "", ErrTooLong
	}
	var u *whatwg.Url
	var err error
	if ref = escapeInvalidUTF8(ref); base == "" {
		u, err = whatwg.Parse(ref)
	} else {
		u, err = whatwg.ParseRef(base, ref)
	}
	if err != nil {
		return "", ErrInvalid
	}
	if u.Scheme() != "http" && u.Scheme() != "https" {
		return "", errScheme
	}
	normal := u.Scheme() + "://" + u.Host() + escapePath(withoutSession(u.Pathname())) + cleanQuery(u.Query())
	if len(normal) > MaxLength {
		return "", ErrTooLong
	}
	if _, err := url.Parse(normal); err != nil {
		return "", ErrInvalid // a host with characters that no DNS name has
	}
	return normal, nil
}

// Origin returns the scheme://host[:port] of a URL in normal form.
func Origin(normal string) string {
	scheme, rest, ok := strings.Cut(normal, "://")
	if slash := strings.IndexByte(rest, '/'); ok && slash >= 0 {
		return normal[:len(scheme)+len("://")+slash]
	}
	return normal
}

// Host returns the host[:port] of a URL in normal form.
func Host(normal string) string {
	_, host, _ := strings.Cut(Origin(normal), "://")
	return host
}

// Hostname is Host without the port, and without the brackets of an IPv6 address.
func Hostname(normal string) string { return (&url.URL{Host: Host(normal)}).Hostname() }

// Folder returns a URL in normal form up to and including the last slash of its path.
func Folder(normal string) string {
	page, _, _ := strings.Cut(WithoutRoute(normal), "?")
	return page[:strings.LastIndexByte(page, '/')+1]
}

// Folders yields the folders that hold a URL in normal form, the narrowest first.
func Folders(url string) iter.Seq[string] {
	return func(yield func(string) bool) {
		origin := len(Origin(url))
		for folder := Folder(url); len(folder) > origin && yield(folder); {
			folder = folder[:strings.LastIndexByte(folder[:len(folder)-1], '/')+1]
		}
	}
}
