package weburl

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	unreserved = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"
	// pathMarks are the other bytes that net/url sends as they stand in a path.
	pathMarks = "/!$&'()*+,;=:@[]"
)

var (
	unreservedBytes = newByteSet(unreserved)
	pathBytes       = newByteSet(unreserved + pathMarks)
	// queryBytes are those that a browser leaves alone in a query.
	queryBytes = newByteSet(unreserved + "/!$&()*+,;=:@[]?%|^{}`\\")
)

type byteSet [256]bool

func newByteSet(members string) *byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

func (set *byteSet) holdsAll(s string) bool {
	for i := range len(s) {
		if !set[s[i]] {
			return false
		}
	}
	return true
}

// escapePath writes every byte of a path in the one way that RFC 3986 prefers.
// An escaped delimiter such as %2F stays escaped: it does not mean a slash.
func escapePath(path string) string {
	if pathBytes.holdsAll(path) {
		return path
	}
	var out []byte
	for i := 0; i < len(path); i++ {
		c, literal := path[i], pathBytes
		if c == '%' && i+2 < len(path) {
			if n, err := strconv.ParseUint(path[i+1:i+3], 16, 8); err == nil {
				c, literal = byte(n), unreservedBytes
				i += 2
			}
		}
		if literal[c] {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return string(out)
}

// escapeInvalidUTF8 keeps the bytes of a legacy charset, as found in Location
// headers. The parser would turn each into U+FFFD, which names another page.
func escapeInvalidUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var out strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, "%%%02X", s[0])
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}
