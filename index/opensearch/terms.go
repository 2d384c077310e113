package opensearch

import (
	"crypto/sha256"
	"encoding/base64"
	"strconv"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"freshet/index/analysis"
	"freshet/index/query"
)

// The terms of wordsField. A stem belongs to its language, so that one language's stems do not reach another's pages.
// The field also has each of analysis.PartKeys.
func formTerm(form string) string                      { return "=" + token(form) }
func stemTerm(l analysis.Language, stem string) string { return l.Code() + ":" + token(stem) }
func nameTerm(name string) string                      { return "#" + digest(name) }
func titleTerm(term string) string                     { return "^" + term }

// maxToken keeps a term below the 255 characters at which the cluster would cut it in two.
const maxToken = 200

// token makes a word one term for the cluster's tokenizer. Folding turns a few characters into spaces, and a word may have any length.
func token(word string) string {
	if len(word) > maxToken {
		word = analysis.Clip(word, maxToken) + "~" + digest(word)
	}
	return strings.Map(func(r rune) rune {
		if r == '|' || r <= ' ' || r > unicode.MaxASCII && unicode.IsSpace(r) {
			return '_'
		}
		return r
	}, word)
}

func digest(text string) string { return strconv.FormatUint(xxhash.Sum64String(text), 36) }

// idOf returns the ID of a page's document. A site chooses its URLs, so the hash must be one that it cannot steer.
func idOf(url string) string {
	sum := sha256.Sum256([]byte(url))
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

func idsOf(urls []string) []string {
	ids := make([]string, len(urls))
	for i, url := range urls {
		ids[i] = idOf(url)
	}
	return ids
}

// sequenceStem returns the one stem that stands for a form in stemsField, given its stems in a set that has the language.
func sequenceStem(form string, stems []analysis.Stem, l analysis.Language) string {
	least := ""
	for _, stem := range stems {
		if stem.Languages.Has(l) && (least == "" || stem.Text < least) {
			least = stem.Text
		}
	}
	if least == "" {
		return token(form)
	}
	return token(least)
}

// formSequence returns the forms of some words as formsField has them. There, overlapping bigrams are single characters.
func formSequence(words []query.Word) (forms []string) {
	next := 0 // position
	for i, w := range words {
		own := []string{w.Form}
		for t := range analysis.Tokens(w.Spelling) {
			if t.Kind == analysis.Bigram {
				own = analysis.Forms(w.Spelling)
				break
			}
		}
		overlap := 0
		if i > 0 {
			overlap = min(len(own), max(0, next-w.Position))
		}
		forms, next = append(forms, own[overlap:]...), w.Position+len(own)
	}
	return forms
}
