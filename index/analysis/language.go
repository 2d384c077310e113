package analysis

import (
	"iter"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	bleve "github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/pl"
)

// Language is a language whose stop words or stems we know. Indexes store its number.
type Language uint8

// Unknown stands for every other language.
const Unknown Language = 0

// English is the language of most identifiers.
const English Language = 1

// NumLanguages is the length of an array indexed by Language.
const NumLanguages = len(languageRules)

// Languages is a set of languages.
type Languages uint64

// AllLanguages holds every language.
const AllLanguages = Languages(1)<<NumLanguages - 1

// LanguageOf returns the language with an ISO 639 code.
func LanguageOf(code string) Language {
	code = BaseCode(code)
	for l := range languageRules {
		if languageRules[l].code == code {
			return Language(l)
		}
	}
	return Unknown
}

// BaseCode reduces a language tag to the code that lang: matches: pt-BR to pt, and both written Norwegians to no.
func BaseCode(tag string) string {
	if i := strings.IndexAny(tag, "-_"); i >= 0 {
		tag = tag[:i]
	}
	if tag = strings.ToLower(tag); tag == "nb" || tag == "nn" {
		return "no"
	}
	return tag
}

// Code returns the language's ISO 639 code, which is empty for Unknown.
func (l Language) Code() string { return languageRules[l].code }

// Set returns the set of this language alone.
func (l Language) Set() Languages { return 1 << l }

// Has reports whether l is in the set.
func (s Languages) Has(l Language) bool { return s&l.Set() != 0 }

// All yields the languages of the set.
func (s Languages) All() iter.Seq[Language] {
	return func(yield func(Language) bool) {
		for rest := s; rest != 0 && yield(Language(bits.TrailingZeros64(uint64(rest)))); {
			rest &= rest - 1
		}
	}
}

// Stem is what a word is cut down to in some languages. Two words are alike in a language if they share a stem there.
type Stem struct {
	Text      string
	Languages Languages
}

// Stems returns the different stems that a Spelling has in a set of languages. A word can have
// several in one language, since it must meet its inflections whether or not accents were typed.
// Numbers and the characters of unspaced scripts have none.
func Stems(spelling string, languages Languages) []Stem {
	if name, ok := strings.CutSuffix(spelling, "++"); ok && len(name) > 2 {
		spelling = name // Notepad++ is a Notepad, but C++ is no C
	}
	var stems []Stem
	for l, set := range usersOf(spelling, languages) {
		if set == 0 || languageRules[l].stem == nil {
			continue
		}
		for text := range languageRules[l].stems(spelling) {
			if i := slices.IndexFunc(stems, func(s Stem) bool { return s.Text == text }); i >= 0 {
				stems[i].Languages |= set
			} else {
				stems = append(stems, Stem{text, set})
			}
		}
	}
	return stems
}

// usersOf returns, for each language's rules, those of some languages in whose pages the rules apply to a word.
func usersOf(spelling string, languages Languages) (users [NumLanguages]Languages) {
	first, _ := utf8.DecodeRuneInString(spelling)
	fallback := firstOfScript(first)
	if fallback == Unknown || strings.ContainsAny(spelling, "0123456789+#") {
		return users
	}
	for l := range languages.All() {
		if languageRules[l].script == languageRules[fallback].script {
			users[l] |= l.Set()
		} else {
			users[fallback] |= l.Set()
		}
	}
	return users
}

// stems yields the stems of a word without accents, as it is spelled, and with the accents that it would usually have.
func (g *rules) stems(spelling string) iter.Seq[string] {
	return func(yield func(string) bool) {
		form := Fold(spelling)
		words := [...]string{form, strings.ReplaceAll(spelling, "ё", "е"), form}
		if restore := accents[g.code]; restore != nil {
			words[2] = restore(form)
		}
		for i, word := range words {
			if !slices.Contains(words[:i], word) && !yield(Fold(g.stem(word))) {
				return
			}
		}
		if endings := lightEndings[g.code]; endings != nil {
			yield(withoutEnding(form, endings))
		}
	}
}

func firstOfScript(r rune) Language {
	if !isUnspaced(r) && unicode.IsLetter(r) {
		for l := Unknown + 1; int(l) < NumLanguages; l++ {
			if unicode.Is(languageRules[l].script, r) {
				return l
			}
		}
	}
	return Unknown
}

// StopWordIn returns the languages in which a form is a stop word.
func StopWordIn(form string) Languages { return stopWords()[form] }

var stopWords = sync.OnceValue(func() map[string]Languages {
	all := map[string]Languages{}
	for l := range AllLanguages.All() {
		words := bleve.NewTokenMap()
		for line := range strings.Lines(string(languageRules[l].stopWords)) {
			words.LoadLine(line)
		}
		for word := range words {
			all[Fold(word)] |= l.Set()
		}
	}
	return all
})

// chain makes a stemmer of Bleve's filters. Some of them index past the end of odd words, which then stay whole.
func chain(filters ...bleve.TokenFilter) func(string) string {
	return func(word string) (stem string) {
		defer func() {
			if recover() != nil || stem == "" {
				stem = word
			}
		}()
		stream := bleve.TokenStream{{Term: []byte(word)}}
		for _, filter := range filters {
			stream = filter.Filter(stream)
		}
		return string(stream[0].Term)
	}
}

// The Polish stemmer unpacks a large table, so it waits for the first Polish word.
var polish = sync.OnceValue(func() func(string) string {
	filter, err := pl.NewPolishStemmerFilter()
	if err != nil {
		panic(err) // the table is compiled in
	}
	return chain(filter)
})

func stemPolish(word string) string {
	// The table is statistical, and cuts some words that it has not seen down to a letter or two.
	if stem := polish()(word); utf8.RuneCountInString(stem) >= 3 {
		return stem
	}
	return word
}
