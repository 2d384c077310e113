package analysis

import (
	"strings"
	"unicode/utf8"
)

// lightEndings holds, longest first, the endings whose loss gives a form one more stem. The Polish table
// misses common cases of words that it has not seen and needs their accents; Bleve has no Persian stemmer.
var lightEndings = map[string][]string{
	"pl": strings.Fields("owie iego iemu ach ami ego emu ych ymi ich imi owi iem ow om em ej ym im ie a e i o u y"),
	"fa": strings.Fields("هايي هاي ها"),
}

// withoutEnding cuts the first of some endings that leaves a form three letters.
func withoutEnding(form string, endings []string) string {
	const shortest = 3
	for _, ending := range endings {
		if stem, ok := strings.CutSuffix(form, ending); ok && utf8.RuneCountInString(stem) >= shortest {
			return stem
		}
	}
	return form
}
