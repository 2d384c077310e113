// Package scope decides which URLs are worth a request. It does no I/O.
package scope

import (
	"regexp"
	"slices"
	"strings"

	"freshet/internal/weburl"
)

// Filter holds a source's include and exclude patterns. The zero Filter lets everything through.
//
// A pattern that begins with / matches from the start of the path, one that begins with a scheme from the start of the URL,
// and any other anywhere in the path and query. As in robots.txt, * stands for any text and a final $ for the end.
type Filter struct{ include, exclude []*regexp.Regexp }

// NewFilter compiles the patterns, which must be no longer than a URL may be.
func NewFilter(include, exclude []string) Filter { return Filter{compile(include), compile(exclude)} }

func compile(patterns []string) (compiled []*regexp.Regexp) {
	const origin = `^[a-z]+://[^/]*`
	for _, pattern := range patterns {
		pattern, anchored := strings.CutSuffix(pattern, "$")
		start := origin + "/.*"
		switch {
		case strings.HasPrefix(pattern, "http://") || strings.HasPrefix(pattern, "https://") || weburl.IsFile(pattern):
			start = "^"
		case strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "*"):
			start = origin
		}
		expression := start + strings.ReplaceAll(regexp.QuoteMeta(escape(pattern)), `\*`, ".*")
		if anchored {
			expression += "$"
		}
		compiled = append(compiled, regexp.MustCompile(expression))
	}
	return compiled
}

// escape spells spaces and letters outside ASCII as a URL in normal form does.
func escape(pattern string) string {
	const hex = "0123456789ABCDEF"
	var b []byte
	for _, c := range []byte(pattern) {
		if c <= ' ' || c >= 0x7f {
			b = append(b, '%', hex[c>>4], hex[c&15])
		} else {
			b = append(b, c)
		}
	}
	return string(b)
}

// Allows reports whether a URL passes the patterns.
func (f Filter) Allows(url string) bool {
	matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(url) }
	return (f.include == nil || slices.ContainsFunc(f.include, matches)) && !slices.ContainsFunc(f.exclude, matches)
}

// path returns a URL's path and its query.
func path(url string) (path, query string) {
	path, query, _ = strings.Cut(url[len(weburl.Origin(url)):], "?")
	return path, query
}
