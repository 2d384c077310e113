package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxFormBytes holds a SHA-512 sum in hex. Longer words are compared by their start.
const maxFormBytes = 128

// respelled holds the letters that Unicode does not take apart into a plain letter and an accent.
var respelled = map[rune]string{
	'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'þ': "th", 'ħ': "h", 'ı': "i", 'ς': "σ",
	'ى': "ي", 'ی': "ي", 'ک': "ك", // Arabic and Persian keyboards differ on these
}

// Fold returns a word's form: without case, accents and width, and with the digits 0 to 9.
func Fold(word string) string {
	if IsASCII(word) {
		return Clip(strings.ToLower(word), maxFormBytes)
	}
	if needsNoFolding(word) {
		return Clip(word, maxFormBytes)
	}
	var form strings.Builder
	var last rune
	for _, r := range norm.NFKD.String(word) {
		r = unicode.ToLower(r)
		shortI := last == 'и' && r == '\u0306' // й is a letter of its own
		if plain, ok := respelled[r]; ok {
			form.WriteString(plain)
		} else if r > unicode.MaxASCII && unicode.IsDigit(r) {
			form.WriteRune(asciiDigit(r))
		} else if shortI || !isAccent(r) {
			form.WriteRune(r)
		}
		last = r
	}
	if form.Len() == 0 {
		return Clip(word, maxFormBytes)
	}
	return Clip(norm.NFC.String(form.String()), maxFormBytes)
}

// asciiDigit returns the digit that one of another script stands for. Unicode keeps each script's ten in a row.
func asciiDigit(r rune) rune {
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}

// Spelling returns a word in lower case with its accents, as stemmers and readers want it.
func Spelling(word string) string {
	if !IsASCII(word) && !needsNoFolding(word) {
		word = norm.NFKC.String(strings.Map(func(r rune) rune {
			if isInvisible(r) {
				return -1
			}
			return r
		}, word))
	}
	return Clip(strings.ToLower(word), maxFormBytes)
}

// needsNoFolding reports a word of common ideographs, kana and Hangul syllables, which has no case and is in every normal form that we use.
func needsNoFolding(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool {
		return (r < '一' || r > '\u9fff') && (r < 'ぁ' || r > 'ゖ') && (r < 'ァ' || r > 'ヺ') && (r < '가' || r > '힣')
	})
}

// isAccent reports the marks that writers may leave out. Those of Indic scripts and kana are not among them.
func isAccent(r rune) bool {
	const tatweel = 'ـ'
	hebrewOrArabic := r >= 0x591 && r <= 0x6ff
	return r >= 0x300 && r <= 0x36f || hebrewOrArabic && unicode.IsMark(r) || r == tatweel ||
		isInvisible(r) || unicode.Is(unicode.Variation_Selector, r)
}

// IsASCII reports whether a text has only ASCII characters.
func IsASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Clip returns as many whole characters of a text as fit in limit bytes.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for back := 1; back < utf8.UTFMax && limit > 0 && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return text[:limit]
}
