package decode

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gogs/chardet"
)

const sampleBytes = 8 << 10

// The detector is sure of these only when every byte sequence is legal and the characters are common.
var multibyte = []string{"shift_jis", "euc-jp", "euc-kr", "gb18030", "big5"}

// detect guesses a legacy encoding. The detector's statistics propose, but it does not know every
// encoding and confuses relatives, so the reading with the fewest impossible words wins.
func detect(body []byte) string {
	sample := sampleOf(body)
	var candidates []string
	// With no match at all, the list below is left.
	results, _ := chardet.NewTextDetector().DetectAll(sample)
	// The detector returns equals in no fixed order.
	slices.SortFunc(results, func(a, b chardet.Result) int {
		if a.Confidence != b.Confidence {
			return b.Confidence - a.Confidence
		}
		return strings.Compare(a.Charset, b.Charset)
	})
	for _, r := range results {
		name := canonical(strings.Replace(r.Charset, "GB-", "GB", 1))
		if r.Confidence == 100 && slices.Contains(multibyte, name) {
			return name
		}
		if r.Confidence > 10 && name != "" && !strings.HasPrefix(name, "utf-") {
			candidates = append(candidates, name)
		}
	}
	candidates = append(candidates, fallback, "windows-1250", "iso-8859-2", "windows-1251", "koi8-r", "ibm866", "shift_jis", "gb18030")

	best, fewest := fallback, len(sample)+1
	for _, name := range candidates {
		// A later candidate must be clearly better.
		if n := oddities(convert(sample, name)); n < fewest-fewest/4 {
			best, fewest = name, n
		}
	}
	return best
}

// sampleOf returns the stretches of text that hold other bytes than ASCII: markup and scripts
// would make every page look English.
func sampleOf(body []byte) []byte {
	var sample []byte
	for run := range bytes.FieldsFuncSeq(body, func(r rune) bool { return r == '<' || r == '>' || r == '\n' || r == '\r' }) {
		if first := slices.IndexFunc(run, func(b byte) bool { return b >= utf8.RuneSelf }); first >= 0 {
			sample = append(append(sample, run[max(0, first-80):]...), ' ')
		}
		if len(sample) >= sampleBytes {
			return sample[:sampleBytes]
		}
	}
	return sample
}

// oddities counts the neighbouring characters that no language would write.
func oddities(text string) int {
	count := 0
	before, last := ' ', ' '
	for _, r := range text {
		if odd(before, last, r) {
			count++
		}
		before, last = last, r
	}
	return count
}

func odd(before, last, r rune) bool {
	switch {
	case r < utf8.RuneSelf && last < utf8.RuneSelf:
		return false
	case r == utf8.RuneError, r >= 0x80 && r < 0xa0, unicode.Is(unicode.Co, r):
		return true
	case unicode.IsLower(last) && unicode.IsUpper(r) && !wide(r):
		return true
	case unicode.IsLetter(last) && unicode.IsLetter(r):
		mixed := unicode.Is(unicode.Latin, last) != unicode.Is(unicode.Latin, r)
		return mixed && !wide(last) && !wide(r) ||
			accented(before) && accented(last) && accented(r) ||
			wide(last) && before < utf8.RuneSelf && unicode.IsLower(before) && unicode.IsLower(r)
	}
	if wide(last) || wide(r) || last == r {
		return false
	}
	return symbol(last) && (unicode.IsLetter(r) || symbol(r)) || unicode.IsLetter(last) && symbol(r)
}

func accented(r rune) bool { return r >= 0xc0 && r < 0x250 }

func wide(r rune) bool { return r >= 0x2e80 }

// symbol reports signs that seldom touch a letter, unlike quotation marks and dashes.
func symbol(r rune) bool {
	return r >= utf8.RuneSelf && !wide(r) && !strings.ContainsRune("°´€™", r) &&
		(unicode.IsSymbol(r) || unicode.Is(unicode.No, r) || strings.ContainsRune("¶§†‡‰", r))
}
