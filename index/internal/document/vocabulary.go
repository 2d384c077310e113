package document

import (
	"hash/maphash"
	"iter"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/duplicate"
	"freshet/index/internal/hashtable"
)

// Vocabulary numbers the terms that an Analyzer has met. A term is a form, with all its spellings.
type Vocabulary struct {
	// byHash knows a word as it is written by its seeded 64-bit hash alone.
	// Among a million words, two collide in one of thirty million tables.
	byHash    hashtable.Table[word]
	seed      maphash.Seed
	spellings []spelling
	terms     []term
	byForm    map[string]uint32
}

// word is all that reading a text needs to know of a word as it is written.
type word struct {
	formHash       uint64
	term, spelling uint32
	lastPage       uint32 // the latest that had it, counted from 1
}

type spelling struct {
	text     string // as analysis.Spelling has it
	accented string // as it is written, unless that is ASCII
	humps    analysis.Joints
	plain    bool // its text is its form
	term     uint32
	previous int32 // the term's spelling before this one, or -1
}

type term struct {
	form     string
	hint     analysis.Hint
	spelling int32 // the latest
	lastPage uint32
	writing  uint32 // its index in the analyzer's writings, if it is among them
}

func newVocabulary() Vocabulary {
	return Vocabulary{seed: maphash.MakeSeed(), byHash: hashtable.New[word](127), byForm: map[string]uint32{}}
}

// NumTerms returns the number of terms, which are numbered from zero.
func (v *Vocabulary) NumTerms() uint32 { return uint32(len(v.terms)) }

// Form returns the form of a term.
func (v *Vocabulary) Form(term uint32) string { return v.terms[term].form }

// Term returns the number of a form.
func (v *Vocabulary) Term(form string) (term uint32, ok bool) {
	term, ok = v.byForm[form]
	return term, ok
}

// Spellings yields each spelling of a term.
func (v *Vocabulary) Spellings(term uint32) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := v.terms[term].spelling; i >= 0 && yield(v.spellings[i].text); {
			i = v.spellings[i].previous
		}
	}
}

// Humps returns those of a term, in all the ways in which it has been written.
func (v *Vocabulary) Humps(term uint32) (humps analysis.Joints) {
	for i := v.terms[term].spelling; i >= 0; i = v.spellings[i].previous {
		humps |= v.spellings[i].humps
	}
	return humps
}

func (v *Vocabulary) hash(written string) uint64 { return maphash.String(v.seed, written) }

// find returns the entry of a word, which is valid until the next call.
func (v *Vocabulary) find(hash uint64, written string) *word {
	if found := v.byHash.Get(hash); found != nil {
		return found
	}
	return v.add(hash, strings.Clone(written))
}

func (v *Vocabulary) add(hash uint64, written string) *word {
	form := analysis.Fold(written)
	t, known := v.byForm[form]
	if !known {
		t = uint32(len(v.terms))
		v.byForm[form], v.terms = t, append(v.terms, term{form: form, hint: analysis.HintOf(form), spelling: -1})
	}
	s := spelling{text: analysis.Spelling(written), humps: analysis.Humps(written), term: t, previous: v.terms[t].spelling}
	if s.plain = s.text == form; !analysis.IsASCII(written) {
		s.accented = written
	}
	w := v.byHash.Add(hash)
	*w = word{formHash: duplicate.Hash(form), term: t, spelling: uint32(len(v.spellings))}
	v.terms[t].spelling, v.spellings = int32(len(v.spellings)), append(v.spellings, s)
	return w
}
