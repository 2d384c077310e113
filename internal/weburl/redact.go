package weburl

import (
	"regexp"
	"strings"
)

// The sentence's own punctuation after an address stays.
var inText = regexp.MustCompile(`(?:https?|smb|file)://[^\s"<>]*[^\s"<>.,;:)\x60]`)

// Redact cuts each address in a text to its origin, unless public reports that anyone may know it.
// A private feed has its token in the path or in the query.
func Redact(text string, public func(url string) bool) string {
	return inText.ReplaceAllStringFunc(text, func(url string) string {
		address, _, _ := strings.Cut(url, "?")
		origin := Origin(address)
		if len(url) <= len(origin+"/") || public(url) {
			return url
		}
		return origin + "/…"
	})
}

// OriginsOnly cuts every address in a text to its origin.
func OriginsOnly(text string) string { return Redact(text, func(string) bool { return false }) }

// WithoutQueries cuts only the query from each address in a text, for records that the operator alone reads.
func WithoutQueries(text string) string {
	return inText.ReplaceAllStringFunc(text, func(url string) string {
		if address, _, cut := strings.Cut(url, "?"); cut {
			return address + "?…"
		}
		return url
	})
}
