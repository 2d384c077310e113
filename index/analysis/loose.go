package analysis

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Loose is what a query's word also matches, beside the forms that share a stem with it:
// the inflections whose stem changes, and the longer words that it is a part of.
type Loose struct {
	readings []reading
	// InIdentifier holds what the word may read as between Humps, and InCompound between Seams.
	InIdentifier, InCompound []string
}

// NewLoose returns the loose matches of a Spelling in the pages of some languages.
func NewLoose(spelling string, languages Languages) Loose {
	var loose Loose
	form := Fold(spelling)
	for l, users := range usersOf(spelling, languages) {
		if users != 0 && grammars[l]() != nil {
			loose.readings = grammars[l]().appendReadings(loose.readings, form, users)
		}
	}
	if len(form) < minPart || len(form) > maxJoined {
		return loose
	}
	stopWordIn := StopWordIn(form)
	if !stopWordIn.Has(English) {
		loose.InIdentifier = withPlural(form)
	}
	if languages&Compounding != 0 && stopWordIn&Compounding == 0 && !affixes[form] && IsASCII(form) {
		loose.InCompound = withLinks(form)
	}
	return loose
}

// DropEnglish leaves out the English paradigms and the identifiers.
func (l *Loose) DropEnglish() {
	l.readings, l.InIdentifier = slices.DeleteFunc(l.readings, func(r reading) bool { return r.grammar == grammars[English]() }), nil
}

// Inflections yields forms, each with the languages in which it is an inflection of the word. It yields many that
// no page will have, and some twice. A form is valid until the next.
// It leaves out short stop words, through which Ware (wäre, ist) would match every page.
func (l *Loose) Inflections(yield func([]byte, Languages) bool) {
	const longestCommon = 5 // the lists of stop words also have ordinary ones, such as человек
	form, stopWords := make([]byte, 0, 64), stopWords()
	for i := range l.readings {
		r := &l.readings[i]
		for j := range *r.paradigm {
			form = r.appendForm(form[:0], &(*r.paradigm)[j])
			languages := r.languages
			if utf8.RuneCount(form) <= longestCommon {
				languages &^= stopWords[string(form)]
			}
			if languages != 0 && !yield(form, languages) {
				return
			}
		}
	}
}

// PartKeys returns the keys, as the function PartKeys makes them, by which the word matches.
func (l *Loose) PartKeys() []string {
	keys := make([]string, 0, len(l.InIdentifier)+len(l.InCompound))
	for _, part := range l.InIdentifier {
		keys = append(keys, ofIdentifier+part)
	}
	for _, part := range l.InCompound {
		keys = append(keys, ofCompound+part)
	}
	return keys
}

// MayMatch returns a test of whether the word could match a form in some language, if that had the right joints.
func (l *Loose) MayMatch() func(form string) bool {
	inflections := map[string]bool{}
	for form := range l.Inflections {
		inflections[string(form)] = true
	}
	parts := slices.Concat(l.InIdentifier, l.InCompound)
	return func(form string) bool {
		return inflections[form] || slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(form, part) })
	}
}

// withPlural returns a form in both numbers, by the rules of English, which is the language of most identifiers.
func withPlural(form string) []string {
	switch {
	case len(form) > 4 && strings.HasSuffix(form, "ies"):
		return []string{form, form[:len(form)-3] + "y"}
	case strings.HasSuffix(form, "y"):
		return []string{form, form + "s", form[:len(form)-1] + "ies"}
	case strings.HasSuffix(form, "ss") || strings.HasSuffix(form, "x") || strings.HasSuffix(form, "h"):
		return []string{form, form + "s", form + "es"}
	case len(form) > minPart && strings.HasSuffix(form, "s"):
		return []string{form, form[:len(form)-1]}
	}
	return []string{form, form + "s"}
}

// links are the letters that may follow a word in a compound: those that link it to the next, and the endings of nouns.
var links = strings.Fields("s es e en n er ern ens nen et ets ar or na arna orna erna erne ene")

// withLinks returns a form with each of the links. Short words are found inside too many others, so they take few.
func withLinks(form string) []string {
	const short = 3
	if len(form) == short {
		return []string{form, form + "s"}
	}
	bases := []string{form}
	// Pumpen is also sought as Pumpe, and Schule as the Schul of Schulbuch.
	for _, ending := range []string{"e", "a", "n", "en", "s"} {
		if base, ok := strings.CutSuffix(form, ending); ok && len(base) > short+1 {
			bases = append(bases, base)
		}
	}
	forms := slices.Clone(bases)
	for _, link := range links {
		if stem, ok := strings.CutSuffix(form, link[:1]); ok && strings.Contains("ae", link[:1]) {
			forms = append(forms, stem+link)
		} else {
			forms = append(forms, form+link)
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}
