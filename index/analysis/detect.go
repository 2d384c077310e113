package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Detector works out a page's language from its words. The zero value is ready for use.
type Detector struct {
	stopWords                [NumLanguages]int // how many different ones
	withLetters              [NumLanguages]int // words with a letter that is typical of the language
	accented                 int
	words, han, kana, hangul int
}

// Hint is what one form says about the language of its page.
type Hint struct {
	stops             Languages
	han, kana, hangul uint8 // one of them may be 1
}

// HintOf returns a form's hint. It is the same in every page, so callers keep it.
func HintOf(form string) (c Hint) {
	first, size := utf8.DecodeRuneInString(form)
	switch {
	case first < 'ก':
		if size < len(form) { // single letters are as often variables and initials
			c.stops = StopWordIn(form)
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
func (e *Detector) Add(c Hint) {
	e.words, e.han, e.kana, e.hangul = e.words+1, e.han+int(c.han), e.kana+int(c.kana), e.hangul+int(c.hangul)
	for l := range c.stops.All() {
		e.stopWords[l]++
	}
}

// typicalLetters are the letters that point to a language. They decide for a text too short to have many stop words.
var typicalLetters = map[string]string{
	"cs": "řěůčšžňťďý", "pl": "łąężśńźć", "hr": "čšžćđ", "hu": "őűöü", "tr": "ğışöü", "ro": "șțşţă",
	"de": "ßäöü", "sv": "åäö", "fi": "äö", "da": "åæø", "no": "åæø", "pt": "ãõç", "es": "ñ", "fr": "œèêç",
}

// AddAccented counts the letters of a word, as it is written, that is not ASCII. Add each spelling once.
func (e *Detector) AddAccented(written string) {
	const enough = 8 // words; more would only repeat them
	if e.accented == enough {
		return
	}
	e.accented++
	lower := strings.ToLower(written)
	for code, letters := range typicalLetters {
		if strings.ContainsAny(lower, letters) {
			e.withLetters[LanguageOf(code)]++
		}
	}
}

// byLetters returns the language whose typical letters and stop words together number more than least, if there is one.
func (e *Detector) byLetters(least int) (best Language) {
	for l := range AllLanguages.All() {
		if n := e.withLetters[l] + e.stopWords[l]; e.withLetters[l] > 0 && n > least {
			best, least = l, n
		}
	}
	return best
}

// Detect returns the language to analyze the page in, and the code that lang: finds it by. If the page names
// a language, that is always the code. It is also analyzed in it, unless its stop words clearly belong to another.
func (e *Detector) Detect(claimed string) (language Language, code string) {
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
	if code = BaseCode(claimed); code != "" {
		language = LanguageOf(code)
		if found >= 3 && found > 2*e.stopWords[language] {
			return best, code
		}
		return language, code
	}
	switch withLetters := e.byLetters(max(found, 1+2*e.stopWords[english])); {
	case 2*(e.han+e.kana+e.hangul) > e.words:
		return Unknown, e.eastAsianCode()
	case found < 5 && withLetters != Unknown && withLetters != best:
		return withLetters, ""
	case found >= 5 || found >= 3 && found > 2*e.stopWords[english]:
		return best, best.Code()
	case found >= 2 && found > 2*e.stopWords[english] || withLetters != Unknown:
		return best, ""
	}
	return english, ""
}

func (e *Detector) eastAsianCode() string {
	switch {
	case e.hangul > e.han+e.kana:
		return "ko"
	case 10*e.kana > e.han:
		return "ja"
	}
	return "zh"
}
