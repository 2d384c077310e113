package robots

import (
	"fmt"
	"strconv"
	"strings"

	"freshet/internal/weburl"
)

// Allowed tells whether a URL in normal form may be fetched, and quotes the rule that decided, if one did.
func (r Rules) Allowed(url string) (ok bool, rule string) {
	path := weburl.WithoutRoute(url[len(weburl.Origin(url)):])
	if len(r.rules) == 0 || path == "/robots.txt" {
		return true, ""
	}
	path = normalizePath(path)
	withQuery := normalizeQuery(path)
	for _, rule := range r.rules {
		if rule.inQuery && rule.matches(withQuery) || !rule.inQuery && rule.matches(path) {
			return rule.allow, rule.String()
		}
	}
	return true, ""
}

type rule struct {
	allow    bool
	written  string
	parts    []string // the literal pieces between stars
	anchored bool     // the pattern ends in $
	inQuery  bool     // the pattern reaches into the query
	rank     int      // longer patterns win, and Allow wins a tie
}

func newRule(allow bool, pattern string) rule {
	r := rule{allow: allow, written: pattern}
	pattern, r.anchored = strings.CutSuffix(pattern, "$")
	parts := strings.Split(pattern, "*")
	for i, part := range parts {
		parts[i] = normalizePath(part)
	}
	pattern = normalizeQuery(strings.Join(parts, "*"))
	r.parts, r.inQuery = strings.Split(pattern, "*"), strings.Contains(pattern, "?")
	r.rank = 2 * len(pattern)
	if r.anchored {
		r.rank += 2
	}
	if allow {
		r.rank++
	}
	return r
}

func (r rule) String() string {
	if r.allow {
		return "Allow: " + r.written
	}
	return "Disallow: " + r.written
}

// matches matches each literal piece at its first occurrence, which never needs backtracking.
func (r rule) matches(path string) bool {
	rest, ok := strings.CutPrefix(path, r.parts[0])
	if !ok || len(r.parts) == 1 {
		return ok && (!r.anchored || rest == "")
	}
	last := len(r.parts) - 1
	for _, part := range r.parts[1:last] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	if r.anchored {
		return strings.HasSuffix(rest, r.parts[last])
	}
	return strings.Contains(rest, r.parts[last])
}

// normalizePath writes a path so that two spellings of it compare equal. Only the
// delimiters mean something else when escaped, and so stay as they were.
func normalizePath(path string) string {
	const delimiters, alwaysEscaped = "/?&=", "%#*$"
	out := make([]byte, 0, len(path))
	for i := 0; i < len(path); i++ {
		c, escape := path[i], false
		if c == '%' && i+2 < len(path) {
			if n, err := strconv.ParseUint(path[i+1:i+3], 16, 8); err == nil {
				c = byte(n)
				escape = strings.IndexByte(delimiters, c) >= 0
				i += 2
			}
		}
		if escape || c <= ' ' || c > '~' || strings.IndexByte(alwaysEscaped, c) >= 0 {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

// normalizeQuery goes on from normalizePath: within a query a slash delimits nothing, so
// "?u=https://a" is "?u=https%3A%2F%2Fa" (RFC 9309, section 2.2.2).
func normalizeQuery(normal string) string {
	path, query, _ := strings.Cut(normal, "?")
	if !strings.Contains(query, "%2F") {
		return normal
	}
	return path + "?" + strings.ReplaceAll(query, "%2F", "/")
}

// Lines returns the Allow and Disallow rules, in order of precedence.
func (r Rules) Lines() (lines []string) {
	for _, rule := range r.rules {
		lines = append(lines, rule.String())
	}
	return lines
}
