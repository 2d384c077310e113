// Package analysis turns text into the words that pages and queries are compared by.
//
// A word is known in three ways:
//
//	spelling  in lower case, with its accents: "häuser"
//	form      without case and accents, the same in every language: "hauser". This is what is indexed
//	stem      what the inflections of a word share in one language: "haus"
package analysis

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind tells words from the pieces of scripts that are written without spaces.
type Kind uint8

// The kinds of token.
const (
	Word      Kind = iota
	Character      // one character of Chinese, Japanese, Korean, Thai and the like
	Bigram         // two such characters, at the position of the first
)

// Token is the bytes from Start up to End of a text.
type Token struct {
	Start, End int
	// Position counts the words and characters before the token.
	Position int
	Kind     Kind
}

// Tokens yields the tokens of a text in order of position. All punctuation separates, so that
// os.path.join is three words in a row; only the signs of C++ and C# belong to a word.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		var last Token
		for i, position := 0, 0; i < len(text); {
			if c := text[i]; c < utf8.RuneSelf && !isAlphanumeric(c) { // the commonest case, without a call
				i++
				continue
			}
			class, size := classAt(text, i)
			if class != letter && class != unspaced {
				i += size
				continue
			}
			token := Token{Start: i, Position: position}
			if class == letter {
				token.End = wordEnd(text, i+size)
				i = token.End + possessive(text[token.End:])
			} else {
				token.Kind, token.End = Character, marksEnd(text, i+size)
				i = token.End
				if last.Kind == Character && last.End == token.Start &&
					!yield(Token{last.Start, token.End, last.Position, Bigram}) {
					return
				}
			}
			if !yield(token) {
				return
			}
			last = token
			position++
		}
	}
}

// Skip steps over up to most words at the start of a text, and returns the offset reached and the words passed.
// It is several times as fast as Tokens, which can go on from there, but stops at anything other than plain ASCII.
func Skip(text string, most int) (offset, words int) {
	var seen int
	var inWord uint8
	for i := 0; i < len(text) && seen <= most; i++ {
		c := text[i]
		if c >= utf8.RuneSelf || c == '\'' {
			break
		}
		if c == ' ' {
			offset, words = i, seen
		}
		seen, inWord = seen+int(alphanumeric[c]&^inWord), alphanumeric[c]
	}
	return offset, words
}

// Forms returns the forms of a text's words and characters, in order.
func Forms(text string) []string {
	var forms []string
	for token := range Tokens(text) {
		if token.Kind != Bigram {
			forms = append(forms, Fold(text[token.Start:token.End]))
		}
	}
	return forms
}

type class uint8

const (
	separator class = iota
	letter          // or digit
	unspaced
	mark // belongs to the character before it
)

func classAt(text string, i int) (class, int) {
	c := text[i]
	if c >= utf8.RuneSelf {
		r, size := utf8.DecodeRuneInString(text[i:])
		return classOf(r), size
	}
	if isAlphanumeric(c) {
		return letter, 1
	}
	return separator, 1
}

func isAlphanumeric(c byte) bool { return alphanumeric[c] != 0 }

var alphanumeric = func() (table [256]uint8) {
	for _, c := range "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" {
		table[c] = 1
	}
	return table
}()

func classOf(r rune) class {
	switch {
	case r == 'ﾞ' || r == 'ﾟ':
		return mark
	case r == 'ʼ':
		return separator
	case unicode.IsLetter(r):
		if isUnspaced(r) {
			return unspaced
		}
		return letter
	case unicode.IsDigit(r) || r >= '₀' && r <= '₉':
		return letter
	case unicode.IsMark(r) || isInvisible(r):
		return mark
	}
	return separator
}

// IsUnspaced reports whether a word is of a script that is written without spaces.
func IsUnspaced(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return isUnspaced(first)
}

func isUnspaced(r rune) bool {
	return r >= 'ก' && (r == 'ー' || r == 'ｰ' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// isInvisible reports soft hyphens and joiners, which stand inside words and change nothing.
func isInvisible(r rune) bool {
	return r == '\u00ad' || r == '\u200c' || r == '\u200d' || r == '\u2060'
}

func wordEnd(text string, i int) int {
	first := i
	for i < len(text) {
		if isAlphanumeric(text[i]) {
			i++
			continue
		}
		if text[i] == ' ' { // the commonest end, without a call
			return i
		}
		class, size := classAt(text, i)
		// The power in km² belongs to its unit. After a longer word it marks a footnote.
		isPower := i-first <= 1 && text[i-1] > '9' && (strings.HasPrefix(text[i:], "²") || strings.HasPrefix(text[i:], "³"))
		if class != letter && class != mark && !isPower {
			break
		}
		i += size
	}
	switch rest := text[i:]; {
	case text[i-1] <= '9':
	case strings.HasPrefix(rest, "++") && (i == first || !startsWord(rest[2:])): // C++17, but not this++that
		return i + 2
	case i == first && strings.HasPrefix(rest, "#") && !startsWord(rest[1:]):
		return i + 1
	}
	return i
}

func marksEnd(text string, i int) int {
	for i < len(text) {
		class, size := classAt(text, i)
		if class != mark {
			break
		}
		i += size
	}
	return i
}

// possessive returns the length of the 's that a text starts with, if it does.
func possessive(text string) int {
	if text == "" || text[0] == ' ' {
		return 0
	}
	rest, ok := strings.CutPrefix(text, "'")
	if !ok {
		rest, ok = strings.CutPrefix(text, "’")
	}
	if ok && rest != "" && rest[0]|0x20 == 's' && !startsWord(rest[1:]) {
		return len(text) - len(rest) + 1
	}
	return 0
}

func startsWord(text string) bool {
	if text == "" {
		return false
	}
	class, _ := classAt(text, 0)
	return class == letter
}
