package quality

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Fewer damaged characters than this may be an example or a slip.
const minDamage = 8

// isGarbled reports text of which so much is damaged that its words cannot be found.
func isGarbled(text string) bool {
	if !mayBeGarbled(text) {
		return false
	}
	var all, damaged, foreign, damagedForeign, words, damagedWords int
	for word := range strings.FieldsSeq(text) {
		length, nonASCII := 0, 0
		for _, r := range word {
			if length++; r >= utf8.RuneSelf {
				nonASCII++
			}
		}
		words, all, foreign = words+1, all+length, foreign+nonASCII
		switch {
		case nonASCII == 0 && length >= 3 && strings.Trim(word, "?.,") == "" && word[0] == '?':
			damaged += length // all that is left of letters that an encoding lacked
		case nonASCII > 0:
			if n := damage(word, nonASCII); n > 0 {
				damaged, damagedForeign, damagedWords = damaged+n, damagedForeign+n, damagedWords+1
			}
		}
	}
	// In a Latin script, a wrong encoding damages only the accented letters, but all of them. An article about encodings shows
	// intact ones too.
	everyAccent := 10*damagedWords > words && 10*damagedForeign >= 9*foreign
	return damaged >= minDamage && (4*damaged > all || everyAccent)
}

// mayBeGarbled spares most English pages a look at each word.
func mayBeGarbled(text string) bool {
	nonASCII := 0
	for _, r := range text {
		if r >= utf8.RuneSelf {
			if nonASCII++; nonASCII == minDamage {
				return true
			}
		}
	}
	return strings.Contains(text, "??") || strings.Contains(text, "?.") || strings.Contains(text, "?,")
}

// damage counts the ruined characters of a word, given how many of its characters are not ASCII.
func damage(word string, nonASCII int) int {
	lost, latin1Letters, latin1Signs := 0, 0, 0
	for _, r := range word {
		switch {
		case r == utf8.RuneError, r >= 0x80 && r < 0xa0, r >= 0xe000 && unicode.Is(unicode.Co, r):
			lost++
		case r >= 0xc0 && r <= 0xff:
			latin1Letters++
		case r > 0xa0 && r < 0xc0:
			latin1Signs++
		}
	}
	// Another alphabet, or binary data, read as Latin-1.
	misread := latin1Letters >= 3 && latin1Letters+latin1Signs >= 4 &&
		(latin1Signs >= 2 && !strings.ContainsAny(word, "«¿¡") || 5*nonASCII >= 4*utf8.RuneCountInString(word))
	if misread || isMisreadUTF8(word, charmap.Windows1252) || nonASCII >= 4 && isMisreadUTF8(word, charmap.Windows1251) {
		return nonASCII
	}
	return lost
}

// isMisreadUTF8 reports whether the word, put back into bytes, is UTF-8, as "cafÃ©" is.
func isMisreadUTF8(word string, as *charmap.Charmap) bool {
	raw := make([]byte, 0, 64)
	for _, r := range word {
		b, ok := as.EncodeRune(r)
		if !ok && r > 0xff {
			return false
		} else if !ok {
			b = byte(r)
		}
		raw = append(raw, b)
	}
	return utf8.Valid(raw)
}
