package extract

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/abadojack/whatlanggo"
	languages "golang.org/x/text/language"

	"freshet/crawl/extract/dom"
)

const (
	// The sample is so many pieces of so many bytes.
	samplePieces, pieceSize = 24, 160
	smallWord               = 4 // letters
	// The detector is often wrong on less text than minDetectable, and gains little from more than maxDetectable.
	minDetectable, maxDetectable = 40, 1600
)

// Frequent English words that are rare in other languages.
var englishWords = dom.Set("the of and that with this for are from which you be by or it if not have has can when")

// undetected lists frequent words of languages that the detector does not know, and would take for a neighbour's.
var undetected = []struct {
	code  string
	words map[string]bool
}{
	{"ca", dom.Set("amb els dels és són però també més aquest aquesta aquests quan això pot")},
	{"gl", dom.Set("unha dunha nunha xa máis tamén pola polo coa cando moi")},
	{"sk", dom.Set("sa sú ktorý ktorá ktoré alebo pre aj môže nie veľmi")},
	{"eu", dom.Set("eta dira dute baina ere izan egin edo behar zen")},
	{"is", dom.Set("að ekki við það með fyrir eða því hefur")},
	{"cy", dom.Set("yn mae gyda sydd wedi hefyd yr eu bod")},
}

// language names the language of text. A declaration is believed, except that templates say "en" whatever is
// written in them, and translated sites keep pages that are still in English. A page that mixes English with another
// language is in the other if that makes up a quarter of its prose, since English is what quotations and untranslated parts are in.
func language(declaration, text string) string {
	declared := languageCode(declaration)
	english, other := splitSample(text)
	switch {
	case declared != "" && declared != "en" && (english < 200 || 3*len(other) >= english):
		return declared
	case 3*len(other) < english:
		return "en"
	case english > 0:
		return cmp.Or(detect(other, true), "en")
	case declared == "en" && 4*len(other) < min(len(text), samplePieces*pieceSize): // too little prose to overrule it
		return declared
	}
	return cmp.Or(detect(other, declared != ""), declared)
}

// unlessOverruled returns the language that a program was set to, unless the text is surely in another.
func unlessOverruled(setting, text string) string {
	_, other := splitSample(text)
	return cmp.Or(detect(other, true), setting)
}

// splitSample returns how many bytes of a sample of text are in English, and the prose that is not.
func splitSample(text string) (english int, other string) {
	var prose strings.Builder
	for piece := range pieces(text) {
		words, common, plain, small := 0, 0, 0, 0
		for word := range strings.FieldsSeq(piece) {
			if words++; englishWords[word] {
				common++
			}
			word = trimStops(word)
			if lower, accented := lettersOf(word); lower || accented {
				plain += len(word) + 1
				if len(word) <= smallWord || accented {
					small++
				}
			}
		}
		switch {
		case common > 0 && 15*common >= words:
			english += len(piece)
		// The detector would see any language in a list of identifiers. Sentences have small words between the others, or accents.
		case 5*plain >= 2*len(piece) && 8*small >= words:
			prose.WriteString(piece + " ")
		}
	}
	return english, prose.String()
}

func trimStops(word string) string {
	for word != "" && (word[len(word)-1] == '.' || word[len(word)-1] == ',') {
		word = word[:len(word)-1]
	}
	return word
}

// lettersOf reports whether a word has only the letters a to z, and whether it has an accented one.
func lettersOf(word string) (lower, accented bool) {
	lower = true
	for _, r := range word {
		lower, accented = lower && 'a' <= r && r <= 'z', accented || isAccented(r)
	}
	return lower, accented
}

// isAccented is true of every letter but the English ones.
func isAccented(r rune) bool { return r >= utf8.RuneSelf && unicode.IsLetter(r) }

// pieces yields text from all over a page, whose start may be a byline or a table of contents.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start, step := 0, max(len(text)/samplePieces, pieceSize); start < len(text); start += step {
			if !yield(strings.ToValidUTF8(text[start:min(start+pieceSize, len(text))], "")) {
				return
			}
		}
	}
}

// detect returns the language of some prose, or "" if it cannot tell. Overruling another sign takes certainty.
func detect(prose string, overrules bool) string {
	if len(prose) < minDetectable {
		return ""
	}
	if code := undetectedLanguage(prose); code != "" {
		return code
	}
	// Commands and names in Latin letters would outvote the script around them.
	if native := strings.Join(strings.FieldsFunc(prose, isNotNative), " "); 3*len(native) > len(prose) {
		prose = native
	}
	info := whatlanggo.Detect(prose[:min(len(prose), maxDetectable)])
	switch {
	case info.Lang == whatlanggo.Cmn && strings.ContainsAny(prose, "はをにがで"):
		return "ja" // formal Japanese has more Chinese characters than kana
	case info.IsReliable(), info.Script != unicode.Latin && len(prose) >= 300, !overrules && len(prose) >= 300 && info.Confidence >= 0.4:
		base, _ := languages.Macro.Make(info.Lang.Iso6393()).Base()
		return cmp.Or(info.Lang.Iso6391(), languageCode(base.String()))
	}
	return ""
}

// isNotNative is true of all but the letters of the scripts other than Latin.
func isNotNative(r rune) bool {
	return unicode.Is(unicode.Latin, r) || !unicode.In(r, unicode.L, unicode.M)
}

// undetectedLanguage returns the row of undetected of which prose has three different words, if there is one.
func undetectedLanguage(prose string) string {
	for _, l := range undetected {
		found := map[string]bool{}
		for word := range strings.FieldsSeq(prose) {
			if l.words[word] {
				found[word] = true
			}
		}
		if len(found) >= 3 {
			return l.code
		}
	}
	return ""
}

// CheckLanguage says what is wrong with a language tag, if anything.
func CheckLanguage(tag string) error {
	if tag != "" && languageCode(tag) == "" {
		return fmt.Errorf("%q is not a language code; write one such as de or pt-BR", tag)
	}
	return nil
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
