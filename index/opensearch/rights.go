package opensearch

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"freshet/index/internal/document"
	"freshet/internal/rights"
)

// rightsTerms returns the terms of rightsField: one for a page's source, and one for each folder around it.
func rightsTerms(r *document.Record) []string {
	terms := []string{sourceTerm(r.Source)}
	for folder := range rights.Places(r.URL) {
		terms = append(terms, folderTerm(folder))
	}
	return terms
}

func sourceTerm(source string) string { return rightsTerm("source " + source) }
func folderTerm(folder string) string { return rightsTerm("folder " + folder) }

// rightsTerm is a hash that no site can steer.
func rightsTerm(name string) string {
	sum := sha256.Sum256([]byte(name))
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}

// forbidden returns clauses that together match the hidden pages.
func forbidden(h *rights.Hidden) (clauses []clause) {
	var whole []string
	for _, source := range slices.Sorted(maps.Keys(h.Sources)) {
		whole = append(whole, sourceTerm(source))
	}
	folders := slices.Sorted(maps.Keys(h.Folders))
	for i, folder := range folders {
		if !h.Folders[folder] {
			continue
		}
		var open []string // a hidden folder inside one of these has a clause of its own
		for j := i + 1; j < len(folders) && strings.HasPrefix(folders[j], folder); j++ {
			if !h.Folders[folders[j]] {
				open = append(open, folderTerm(folders[j]))
			}
		}
		if open == nil {
			whole = append(whole, folderTerm(folder))
		} else {
			clauses = append(clauses, boolQuery{filter: []clause{oneOf(rightsField, folderTerm(folder))}, mustNot: []clause{oneOf(rightsField, open...)}}.clause())
		}
	}
	return append(clauses, oneOf(rightsField, whole...))
}

// permitted matches the documents of a clause that are not forbidden, expired or not.
func (v *View) permitted(c clause) clause {
	return boolQuery{filter: []clause{c}, mustNot: v.forbidden}.clause()
}
