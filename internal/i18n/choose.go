package i18n

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// maxHeader is room for some thirty languages.
const maxHeader = 400

// Find returns the locale with a code.
func Find(code string) (Locale, bool) {
	for _, l := range All {
		if l.Code() == code {
			return l, true
		}
	}
	return English, false
}

// Accepted returns the languages that an Accept-Language header names, the most wanted first.
// An entry that cannot be read is skipped, where the library would refuse the whole header.
func Accepted(header string) []language.Tag {
	type wish struct {
		tag    language.Tag
		weight float32
	}
	var wishes []wish
	for entry := range strings.SplitSeq(header[:min(len(header), maxHeader)], ",") {
		if tags, weights, err := language.ParseAcceptLanguage(entry); err == nil && len(tags) == 1 && !strings.Contains(entry, "*") {
			wishes = append(wishes, wish{tags[0], weights[0]})
		}
	}
	slices.SortStableFunc(wishes, func(a, b wish) int { return cmp.Compare(b.weight, a.weight) })
	tags := make([]language.Tag, len(wishes))
	for i, w := range wishes {
		tags[i] = w.tag
	}
	return tags
}

// Match returns the first of the wanted languages that we have, or English.
// It guesses no related language, as language.Matcher does when it gives Russian to a reader of Kazakh.
func Match(wanted []language.Tag) Locale {
	for _, tag := range wanted {
		base, _, _ := tag.Raw()
		for _, code := range []string{tag.String(), base.String()} {
			if l, ok := Find(code); ok {
				return l
			}
		}
	}
	return English
}

// Name is the language's name for itself.
func (l Locale) Name() string { return Capitalize(display.Self.Name(l.tag)) }

// LanguageName names any language, given its code, as it is written within a sentence.
func (l Locale) LanguageName(code string) string {
	base, err := language.ParseBase(code)
	if err != nil {
		return code
	}
	return cmp.Or(display.Languages(l.tag).Name(base), code)
}
