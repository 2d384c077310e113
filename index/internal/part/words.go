package part

import (
	"hash/maphash"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/duplicate"
)

// words numbers the spellings and the terms of the pages that it has seen.
//
// It is asked once for every word of a build, so a lookup reads one cache line: the table is open-addressed,
// and knows a spelling by its seeded 64-bit hash alone. Two of a million collide once in thirty million tables.
type words struct {
	seed      maphash.Seed
	slots     []word // a power of two, at most half of them taken
	spellings []spelling
	terms     []term
	byForm    map[string]uint32
}

// word is all that reading a text needs to know of a spelling.
type word struct {
	key            uint64 // 0 in a free slot
	formHash       uint64
	term, spelling uint32
	seenIn         uint32 // the latest page that had it, counted from 1
}

type spelling struct {
	text      string // as analysis.Spelling has it
	accented  string // as it is written, unless that is ASCII
	languages analysis.Languages
	term      uint32
	earlier   int32 // the term's spelling before this one, or -1
}

type term struct {
	form     string
	clue     analysis.Clue
	spelling int32 // the latest
	seenIn   uint32
}

func newWords() words {
	return words{seed: maphash.MakeSeed(), slots: make([]word, 256), byForm: map[string]uint32{}}
}

// find returns the entry of a word as it is written, which is good until the next call.
func (w *words) find(written string) *word {
	key := max(1, maphash.String(w.seed, written))
	found := w.slot(key)
	if found.key == 0 {
		return w.learn(key, written)
	}
	return found
}

func (w *words) slot(key uint64) *word {
	for i := key; ; i++ {
		if s := &w.slots[i&uint64(len(w.slots)-1)]; s.key == key || s.key == 0 {
			return s
		}
	}
}

func (w *words) learn(key uint64, written string) *word {
	if old := w.slots; 2*len(w.spellings) >= len(old) {
		w.slots = make([]word, 2*len(old))
		for _, s := range old {
			if s.key != 0 {
				*w.slot(s.key) = s
			}
		}
	}
	written = strings.Clone(written)
	form := analysis.Fold(written)
	t, known := w.byForm[form]
	if !known {
		t = uint32(len(w.terms))
		w.byForm[form], w.terms = t, append(w.terms, term{form: form, clue: analysis.ClueOf(form), spelling: -1})
	}
	s := spelling{text: analysis.Spelling(written), term: t, earlier: w.terms[t].spelling}
	if !analysis.IsASCII(written) {
		s.accented = written
	}
	slot := w.slot(key)
	*slot = word{key: key, formHash: duplicate.Hash(form), term: t, spelling: uint32(len(w.spellings))}
	w.terms[t].spelling, w.spellings = int32(len(w.spellings)), append(w.spellings, s)
	return slot
}
