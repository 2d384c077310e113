package weburl

import "regexp"

// The sentence's own punctuation after an address stays.
var withQuery = regexp.MustCompile(`(https?://[^\s?]+)\?\S*[^\s.,;:)"]`)

// WithoutQueries cuts the query from each address in a text, because a private feed has its token there.
func WithoutQueries(text string) string { return withQuery.ReplaceAllString(text, "$1?…") }
