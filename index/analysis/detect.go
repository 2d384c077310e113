package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Evidence gathers what a page's words say about its language. The zero value is ready for use.
type Evidence struct {
	stopWords                [NumLanguages]int // how many different ones
	lettered                 [NumLanguages]int // words with one of the language's telltales
	accented                 int
	words, han, kana, hangul int
}

// Clue is what one form says about the language of its page.
type Clue struct {
	stops             Languages
	han, kana, hangul uint8 // one of them may be 1
}

// ClueOf looks a form over, once for all the pages that hold it.
func ClueOf(form string) (c Clue) {
	first, size := utf8.DecodeRuneInString(form)
	switch {
	case first < 'ก':
		if size < len(form) { // single letters are as often variables and initials
			c.stops = StopsIn(form)
		}
	case unicode.Is(unicode.Han, first):
		c.han = 1
	case unicode.In(first, unicode.Hiragana, unicode.Katakana):
		c.kana = 1
	case unicode.Is(unicode.Hangul, first):
		c.hangul = 1
	}
	return c
}

// Add counts one of the page's forms. Add each form once.
func (e *Evidence) Add(c Clue) {
	e.words, e.han, e.kana, e.hangul = e.words+1, e.han+int(c.han), e.kana+int(c.kana), e.hangul+int(c.hangul)
	for l := range c.stops.All() {
		e.stopWords[l]++
	}
}

// telltales are the letters that point to a language. They decide for a text too short to have many stop words.
var telltales = map[string]string{
	"cs": "řěůčšžňťďý", "pl": "łąężśńźć", "hr": "čšžćđ", "hu": "őűöü", "tr": "ğışöü", "ro": "șțşţă",
	"de": "ßäöü", "sv": "åäö", "fi": "äö", "da": "åæø", "no": "åæø", "pt": "ãõç", "es": "ñ", "fr": "œèêç",
}

// AddAccented counts the letters of a word, as it is written, that is not ASCII. Add each spelling once.
func (e *Evidence) AddAccented(written string) {
	const enough = 8 // words; more would only repeat them
	if e.accented == enough {
		return
	}
	e.accented++
	lower := strings.ToLower(written)
	for code, letters := range telltales {
		if strings.ContainsAny(lower, letters) {
			e.lettered[LanguageOf(code)]++
		}
	}
}

// byLetters returns the language whose telltales and stop words together number more than least, if there is one.
func (e *Evidence) byLetters(least int) (best Language) {
	for l := range AllLanguages.All() {
		if n := e.lettered[l] + e.stopWords[l]; e.lettered[l] > 0 && n > least {
			best, least = l, n
		}
	}
	return best
}

// Decide returns the language to analyse the page in and the code to file it under. The page's
// own claim stands unless its stop words plainly speak for another language; it is always the code.
func (e *Evidence) Decide(claimed string) (language Language, code string) {
	best := Unknown
	for l := range AllLanguages.All() {
		if e.stopWords[l] > e.stopWords[best] {
			best = l
		}
	}
	english, found := LanguageOf("en"), e.stopWords[best]
	if found < 20 && 15*found < e.words {
		found = 0 // a table of codes or a listing hits some language's stop words by chance
	}
	if code = PlainCode(claimed); code != "" {
		language = LanguageOf(code)
		if found >= 3 && found > 2*e.stopWords[language] {
			return best, code
		}
		return language, code
	}
	switch lettered := e.byLetters(max(found, 1+2*e.stopWords[english])); {
	case 2*(e.han+e.kana+e.hangul) > e.words:
		return Unknown, e.eastAsianCode()
	case found < 5 && lettered != Unknown && lettered != best:
		return lettered, ""
	case found >= 5 || found >= 3 && found > 2*e.stopWords[english]:
		return best, best.Code()
	case found >= 2 && found > 2*e.stopWords[english] || lettered != Unknown:
		return best, ""
	}
	return english, ""
}

func (e *Evidence) eastAsianCode() string {
	switch {
	case e.hangul > e.han+e.kana:
		return "ko"
	case 10*e.kana > e.han:
		return "ja"
	}
	return "zh"
}
