package analysis

import (
	"slices"
	"strings"

	bleve "github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/hr"
)

// croatianEnds holds how a word must end for the stemmer to cut anything from it.
var croatianEnds = strings.Fields("a e i o u eg og ah ih oh uh aj ij oj uj al el il am em im om an en in at it ut av aš eš iš")

// croatianStemmer skips Bleve's seventy regular expressions for words that none of them could match. Every word of a
// query goes through the stemmer of each language in the index, and this one takes as long as all the others together.
type croatianStemmer struct{}

func (croatianStemmer) Filter(word bleve.TokenStream) bleve.TokenStream {
	term := string(word[0].Term)
	if !slices.ContainsFunc(croatianEnds, func(end string) bool { return strings.HasSuffix(term, end) }) {
		return word
	}
	return hr.NewCroatianStemmerFilter().Filter(word)
}
