// Package retype guesses what was meant by a word that was typed with the wrong keyboard layout, or in another alphabet.
package retype

import (
	"slices"
	"strings"

	"freshet/index/analysis"
)

// usKeys are the keys of a US keyboard, row by row. Each layout gives its own characters for them.
const usKeys = "`1234567890qwertyuiop[]asdfghjkl;'zxcvbnm,./"

// Layout is a national keyboard.
type Layout struct {
	language analysis.Language
	// fromUS maps what a key gives with the US layout on to what it gives with this one, and toUS is the reverse.
	fromUS, toUS map[rune]rune
}

var layouts = []Layout{
	newLayout("ru", "ё1234567890йцукенгшщзхъфывапролджэячсмитьбю/"),
	newLayout("uk", "'1234567890йцукенгшщзхїфівапролджєячсмитьбю/"),
	newLayout("el", "`1234567890qςερτυθιοπ[]ασδφγηξκλ\u0301'ζχψωβνμ,./"),
	newLayout("he", "`1234567890qwקראטוןםפ[]שדגכעיחלךף'זסבהנמצתץ/"),
	newLayout("ar", "ذ1234567890ضصثقفغعهخحجدشسيبلاتنمكطئءؤرbىةوزظ"),
	newLayout("fa", "`1234567890ضصثقفغعهخحجچشسیبلاتنمکگظطزرذدپو./"),
	newLayout("de", "`1234567890qwertzuiopü]asdfghjklöäyxcvbnm,./"),
	newLayout("cs", "`1ěščřžýáíéqwertzuiopú]asdfghjklů'yxcvbnm,./"),
}

func newLayout(code, keys string) Layout {
	l := Layout{analysis.LanguageOf(code), map[rune]rune{}, map[rune]rune{}}
	for i, r := range []rune(keys) {
		l.fromUS[rune(usKeys[i])], l.toUS[r] = r, rune(usKeys[i])
	}
	return l
}

// IsKey reports whether a character can be part of a word that was typed with the wrong layout.
func IsKey(r rune) bool {
	return strings.ContainsRune(usKeys, r) || strings.ContainsRune("<>{}~", r)
}

// shifted undoes the Shift key on the keys that are letters in other layouts.
var shifted = strings.NewReplacer("<", ",", ">", ".", "{", "[", "}", "]", "~", "`")

// Switch is one mistake: the keys of one layout, typed with another on.
type Switch map[rune]rune

// Switches returns the mistakes that could hide a word of some languages: into each of their layouts, and out of any.
func Switches(languages analysis.Languages) (all []Switch) {
	for _, l := range layouts {
		if languages.Has(l.language) {
			all = append(all, l.fromUS)
		}
		all = append(all, l.toUS)
	}
	return all
}

// Undo returns what the keys of a text were meant to give, or "" if this mistake could not have made the text.
func (s Switch) Undo(typed string) string {
	keys := []rune(shifted.Replace(strings.ToLower(typed)))
	meant := slices.Clone(keys)
	for i, key := range keys {
		var ok bool
		if meant[i], ok = s[key]; !ok {
			return ""
		}
	}
	if slices.Equal(meant, keys) {
		return ""
	}
	return string(meant)
}
