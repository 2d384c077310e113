package extract

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/abadojack/whatlanggo"
	languages "golang.org/x/text/language"

	"freshet/crawl/extract/dom"
)

const (
	languageSample = 800
	// The detector is often wrong on less text than this.
	minDetectable = 40
)

// Frequent English words that are rare in other languages.
var englishWords = dom.Set("the of and that with this for are from which you be by or it if not have has can when")

// language names the language of text. A declaration is believed, except that templates say
// "en" whatever is written in them, and translated sites keep pages that are still in English.
func language(declaration, text string) string {
	declared := languageCode(declaration)
	sample := sampleOf(text)
	english, words := 0, 0
	for word := range strings.FieldsSeq(sample) {
		if words++; englishWords[word] {
			english++
		}
	}
	foreign := declared != "" && declared != "en"
	switch {
	case foreign && (english < 12 || 7*english < words):
		return declared
	case english >= 3 && 12*english >= words, declared == "en" && 30*english > words:
		return "en"
	case len(sample) < minDetectable:
		return declared
	case !isProse(sample):
		return declared
	}
	info := whatlanggo.Detect(sample)
	switch {
	case info.Lang == whatlanggo.Cmn && strings.ContainsAny(sample, "はをにがで"):
		return "ja" // formal Japanese has more Chinese characters than kana
	case !info.IsReliable() && (declared != "" || len(sample) < 300 || info.Confidence < 0.4):
		return declared
	}
	return cmp.Or(info.Lang.Iso6391(), declared)
}

// isProse tells sentences from lists of identifiers, in which the detector sees any language.
func isProse(sample string) bool {
	plain, words := 0, 0
	for word := range strings.FieldsSeq(sample) {
		if words++; len(word) != utf8.RuneCountInString(word) || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz.,") == "" {
			plain++
		}
	}
	return 5*plain >= 2*words
}

// sampleOf takes pieces from all over a long text, whose start may be a byline or a table of contents.
func sampleOf(text string) string {
	if len(text) <= languageSample {
		return text
	}
	const pieces = 4
	var sample strings.Builder
	for i := range pieces {
		start := i * len(text) / pieces
		sample.WriteString(strings.ToValidUTF8(text[start:start+languageSample/pieces], "") + " ")
	}
	return sample.String()
}

// languageCode reduces a tag such as pt_BR to its language, or to "" if it names none or several.
func languageCode(tag string) string {
	code, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(tag), "_", "-"), "-")
	base, err := languages.ParseBase(code)
	if code = base.String(); err != nil || strings.Contains(tag, ",") || code == "und" || code == "mul" || code == "zxx" {
		return ""
	}
	return code
}

// Language names the language of a text that comes without markup. A tag that names one is believed.
func Language(tag, text string) string {
	if code := languageCode(tag); code != "" {
		return code
	}
	return language("", text)
}
