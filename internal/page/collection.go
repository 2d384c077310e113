package page

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxCollectionName is in characters.
const maxCollectionName = 64

// CollectionName returns a collection's name in normal form, which is lower case.
// A name needs no quotes in a query, and nothing in it means anything to the query language.
func CollectionName(typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	valid := name != "" && utf8.RuneCountInString(name) <= maxCollectionName
	for i, r := range name {
		valid = valid && (unicode.IsLetter(r) || unicode.IsDigit(r) || i > 0 && (unicode.IsMark(r) || strings.ContainsRune("._-+/", r)))
	}
	if !valid {
		return "", fmt.Errorf("%.80q cannot name a collection; use up to %d letters and digits, with . _ - + or / after the first, such as v2.1", typed, maxCollectionName)
	}
	return name, nil
}
