// Package decode turns the bytes of a page into UTF-8, choosing the encoding as a browser would:
// byte order mark, Content-Type, meta tag, valid UTF-8, detection, windows-1252.
package decode

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

const (
	utf8Name = "utf-8"
	fallback = "windows-1252"
)

// HTML returns a page as valid UTF-8.
func HTML(body []byte, contentType string) string {
	return convert(body, choose(body, contentType, declaredInMarkup))
}

// Text returns plain text as valid UTF-8.
func Text(body []byte, contentType string) string {
	return convert(body, choose(body, contentType, func([]byte) string { return "" }))
}

// choose names the encoding of body.
func choose(body []byte, contentType string, declared func([]byte) string) string {
	switch {
	case bytes.HasPrefix(body, []byte("\xef\xbb\xbf")):
		return utf8Name
	case bytes.HasPrefix(body, []byte("\xff\xfe")):
		return "utf-16le"
	case bytes.HasPrefix(body, []byte("\xfe\xff")):
		return "utf-16be"
	}
	name := charsetParameter(contentType)
	if name == "" {
		name = declared(body)
	}
	switch {
	case name == utf8Name && !mostlyUTF8(body):
		// A server's blanket default, laid over old files.
		if own := declared(body); own != "" && own != utf8Name {
			return own
		}
		return detect(body)
	case name != utf8Name && isSurelyUTF8(body, name):
		// The reverse mistake: files were converted and their label was not.
		return utf8Name
	case name != "":
		return name
	case isASCII(body) && bytes.Contains(body, []byte("\x1b$B")):
		return "iso-2022-jp"
	case isASCII(body):
		return fallback
	case mostlyUTF8(body):
		return utf8Name
	}
	return detect(body)
}

var parameter = regexp.MustCompile(`(?i)charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))`)

// charsetParameter names the encoding in a Content-Type, however malformed the rest of it is.
func charsetParameter(contentType string) string {
	m := parameter.FindStringSubmatch(contentType)
	if m == nil {
		return ""
	}
	return canonical(m[1] + m[2] + m[3])
}

// canonical gives the standard name for a label, or "" for an unknown one.
func canonical(label string) string {
	_, name := charset.Lookup(label)
	return name
}

func convert(body []byte, name string) string {
	if name != utf8Name && (name != fallback || !isASCII(body)) {
		enc, _ := charset.Lookup(name)
		// Decoders replace what they cannot read; none of them fails.
		body, _ = enc.NewDecoder().Bytes(body)
	}
	text := strings.TrimPrefix(string(body), "\ufeff")
	if !utf8.ValidString(text) {
		return strings.ToValidUTF8(text, "\ufffd")
	}
	return text
}

func isASCII(body []byte) bool {
	for _, b := range body {
		if b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// isSurelyUTF8 reports text that would not be valid UTF-8 by chance. In Latin-1 one letter shows that;
// in other encodings it takes a few words.
func isSurelyUTF8(body []byte, label string) bool {
	if !utf8.Valid(body) {
		return false
	}
	continuations := len(body) - utf8.RuneCount(body)
	return continuations >= 12 || continuations > 0 && label == fallback
}

// mostlyUTF8 forgives a few stray bytes, as where a teaser was cut in the middle of a letter.
func mostlyUTF8(body []byte) bool {
	if utf8.Valid(body) {
		return true
	}
	good, bad := 0, 0
	for len(body) > 0 {
		r, size := utf8.DecodeRune(body)
		if size > 1 {
			good++
		} else if r == utf8.RuneError {
			bad++
		}
		body = body[size:]
	}
	return good >= 2*bad
}
