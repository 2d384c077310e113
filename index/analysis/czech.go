package analysis

import "strings"

// czechEndings are the case endings, longest first, as they read without accents.
var czechEndings = strings.Fields(`atech etem atum
	ech ich eho emi emu ete eti iho imi imu ach ata aty ych ama ami ove ovi ymi
	em es im um at am os us ym mi ou
	a e i o u y`)

// czechSoftened pairs the consonants that an ending softens with their hard forms.
var czechSoftened = [][2]string{{"ct", "ck"}, {"st", "sk"}, {"c", "k"}, {"z", "h"}}

// stemCzech is the light stemmer of Dolamic and Savoy (2009), applied to words without accents
// because Czech is so often typed that way.
func stemCzech(word string) string {
	const shortest = 3
	word = withoutEnding(withoutEnding(Fold(word), czechEndings), []string{"ov", "in", "uv"})
	// An e before the last consonant drops out in the other cases: zámek, zámku.
	if n := len(word); n > shortest && word[n-2] == 'e' {
		word = word[:n-2] + word[n-1:]
	} else if n >= shortest && word[n-2] == 'u' { // dům, domu
		word = word[:n-2] + "o" + word[n-1:]
	}
	for _, pair := range czechSoftened {
		if stem, ok := strings.CutSuffix(word, pair[0]); ok {
			return stem + pair[1]
		}
	}
	return word
}
