package analysis

import (
	"iter"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Joints holds the byte offsets at which a form may be cut into parts. It is zero for a word that has no parts.
type Joints uint64

const (
	// maxJoined is the length in bytes of the longest form that has parts. Longer ones are sums and keys.
	maxJoined = 63
	// maxJoints bounds the parts of a word, which grow with the square of its joints.
	maxJoints = 12
	// minPart is the length in bytes of the shortest part that can be searched for.
	minPart = 3
)

// Has reports whether a part may start or end at an offset.
func (j Joints) Has(offset int) bool { return j>>offset&1 != 0 }

// Starts yields the offsets in a form at which its parts start.
func (j Joints) Starts(form string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for start := 0; j != 0 && start+minPart <= len(form); start++ {
			if (start == 0 || j.Has(start)) && !yield(start) {
				return
			}
		}
	}
}

// Cut returns the pieces of a form between its joints.
func (j Joints) Cut(form string) (pieces []string) {
	start := 0
	for end := 1; end <= len(form); end++ {
		if end == len(form) || j.Has(end) {
			pieces, start = append(pieces, form[start:end]), end
		}
	}
	return pieces
}

// IsPart reports whether the bytes of a form from start up to end lie between two of its joints, or between a joint and an end.
func (j Joints) IsPart(form string, start, end int) bool {
	return end-start >= minPart && end-start < len(form) && (start == 0 || j.Has(start)) && (end == len(form) || j.Has(end))
}

// A part's key is one of these and the part.
const (
	ofIdentifier = "_"
	ofCompound   = "+"
)

// PartKeys yields a key for each part of a form that has some humps, in a page of some language.
func PartKeys(form string, humps Joints, l Language) iter.Seq[string] {
	return func(yield func(string) bool) {
		if humps.yieldKeys(ofIdentifier, form, yield) && Compounding.Has(l) {
			Seams(form).yieldKeys(ofCompound, form, yield)
		}
	}
}

func (j Joints) yieldKeys(kind, form string, yield func(string) bool) bool {
	for start := range j.Starts(form) {
		for end := start; end <= len(form); end++ {
			if j.IsPart(form, start, end) && !yield(kind+form[start:end]) {
				return false
			}
		}
	}
	return true
}

// Humps returns the joints that a word shows as it is written: read|Water|Level, HTTP|Server, utf|8.
func Humps(written string) (joints Joints) {
	if len(written) > maxJoined {
		return 0
	}
	var last rune
	numbers := 0
	for i, r := range written {
		_, size := utf8.DecodeRuneInString(written[i:])
		rest := written[i+size:]
		next, _ := utf8.DecodeRuneInString(rest)
		startsNumber := unicode.IsDigit(r) && !unicode.IsDigit(last)
		if startsNumber {
			numbers++
		}
		if unicode.IsLower(last) && unicode.IsUpper(r) ||
			unicode.IsUpper(last) && unicode.IsUpper(r) && unicode.IsLower(next) && rest != "s" || // not UR|Ls
			unicode.IsLetter(last) && startsNumber || unicode.IsDigit(last) && unicode.IsLetter(r) {
			joints |= 1 << len(Fold(written[:i]))
		}
		last = r
	}
	// A word with many numbers in it is a sum or a key.
	if joints == 0 || numbers > 2 || bits.OnesCount64(uint64(joints)) > maxJoints || len(Fold(written)) > maxJoined {
		return 0
	}
	return joints
}

// Compounding holds the languages that write a compound as one word.
var Compounding = LanguageOf("de").Set() | LanguageOf("nl").Set() | LanguageOf("sv").Set() |
	LanguageOf("da").Set() | LanguageOf("no").Set() | LanguageOf("fi").Set()

// These are without accents, and serve all the Compounding languages.
var (
	// onsets are the consonants that a word can begin with, beside a single one.
	onsets = setOf(`bj bl br ch chr dj dr dv dw fj fl fr gj gl gn gr hj hv kj kl kn kr kv kw lj mj nj pf pfl ph pl pr ps rh sc sch schl
		schm schn schr schw scr sh sj sk skj skr skv sl sm sn sp spl spr st stj str sv th tj tr tv tw vl vr wr zw cl cr`)
	// codas are the consonants that a word can end in, beside a single or a doubled one. An s or a t may follow them.
	codas = setOf(`ch ck ft gd gn ht kk lb lch ld lf lg lk lm ln lp lsch lv lz mb md mp mpf nch nd nf ng nk nn nsch nz pf ph rb rch rd rf
		rg rk rl rm rn rp rsch rv rz sch sk sh th tsch tz vn vl`)
	// affixes make a word of another, and are no part of a compound.
	affixes = setOf(`ver ent zer emp mis miss ont her kon con kom com pro pre pra sub dis des trans inter
		ung ungen heit heiten keit keiten lich lig ligt liga lige lijk isch isk iska iske ion ionen tion tionen sion sionen
		end ende enden ender endes endem ande ene ern erne erna arna orna ens ers est este sten ste ster stes ten ter tes tem tet tete
		teten nen ner gen ger den der ren rer sen ser ben ken len ler men chen ing ingen ingar inger ning ningen het heten hed heden
		heid bar bare baren ier iert ierte ierten ieren tiert tierte tierten tieren tierung siert sierte sierten sieren sierung
		liche lichen licher liches lichem ische ischen ischer isches ischem tisch tische tischen nis nisse schaft ierung ierungen innen
		oren ors ive iven iver ives ale alen als`)
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// Seams returns the joints that a form may have as a compound: wherever one word could end and another begin.
// No dictionary is asked, so a page's parts do not depend on other pages. The query tells which parts are words.
func Seams(form string) (joints Joints) {
	const shortest = 7
	if len(form) < shortest || len(form) > maxJoined || strings.ContainsFunc(form, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return 0
	}
	for i := minPart; i+minPart <= len(form) && bits.OnesCount64(uint64(joints)) < maxJoints; i++ {
		if before, after := form[:i], form[i:]; canMeet(before, after) && !affixes[before] && !affixes[after] && !startsWithSuffix(after) {
			joints |= 1 << i
		}
	}
	return joints
}

// startsWithSuffix reports a text that goes on a word, as in Konfigurat|ionsdatei, and begins none.
func startsWithSuffix(text string) bool {
	return slices.ContainsFunc(innerSuffixes, func(suffix string) bool { return strings.HasPrefix(text, suffix) })
}

var innerSuffixes = strings.Fields("ion tion ation ator ativ ier ungs heits keit schafts ings nings itat isch ance")

// canMeet reports whether a word could end as one text does, and the next begin as another does.
func canMeet(before, after string) bool {
	const vowels = "aeiouy"
	lastVowel, firstVowel := strings.LastIndexAny(before, vowels), strings.IndexAny(after, vowels)
	if lastVowel < 0 || firstVowel < 0 {
		return false
	}
	coda, onset := before[lastVowel+1:], after[:firstVowel]
	if strings.HasSuffix(coda, "c") || strings.HasSuffix(coda, "s") && strings.HasPrefix(onset, "ch") { // ch, ck and sch are one sound
		return false
	}
	for !codas[coda] && (strings.HasSuffix(coda, "s") || strings.HasSuffix(coda, "t")) {
		coda = coda[:len(coda)-1]
	}
	return (len(onset) <= 1 || onsets[onset]) && (len(coda) <= 1 || codas[coda] || len(coda) == 2 && coda[0] == coda[1])
}
