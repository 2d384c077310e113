package document

import (
	"iter"
	"slices"
	"strings"

	"freshet/index/analysis"
)

// Writing is what one page shows of a form beyond its letters. It decides the stems and the parts by which that page is found.
type Writing struct {
	Humps analysis.Joints
	// Accented holds the spellings that differ from the form, in order, with a line feed between them.
	Accented string
	// Plain says that the page has the form without accents too. It is set only beside Accented.
	Plain bool
}

// Spellings returns those in Accented.
func (w Writing) Spellings() []string {
	if w.Accented == "" {
		return nil
	}
	return strings.Split(w.Accented, "\n")
}

type termWriting struct {
	term     uint32
	humps    analysis.Joints
	accented []string
	plain    bool
}

// Writings yields the terms that the page which was added last writes with humps or accents.
func (a *Analyzer) Writings() iter.Seq2[uint32, Writing] {
	a.writings = a.writings[:0]
	for _, seen := range a.seen {
		s := &a.spellings[seen]
		if s.humps == 0 && s.plain {
			continue
		}
		w := a.writingOf(s.term)
		if w == nil {
			a.terms[s.term].writing, a.writings = uint32(len(a.writings)), append(a.writings, termWriting{term: s.term})
			w = a.writingOf(s.term)
		}
		if w.humps |= s.humps; !s.plain {
			w.accented = append(w.accented, s.text)
		}
	}
	for _, seen := range a.seen {
		if s := &a.spellings[seen]; s.plain {
			if w := a.writingOf(s.term); w != nil {
				w.plain = len(w.accented) > 0
			}
		}
	}
	return func(yield func(uint32, Writing) bool) {
		for _, w := range a.writings {
			slices.Sort(w.accented)
			if !yield(w.term, Writing{w.humps, strings.Join(slices.Compact(w.accented), "\n"), w.plain}) {
				return
			}
		}
	}
}

func (a *Analyzer) writingOf(term uint32) *termWriting {
	if i := a.terms[term].writing; int(i) < len(a.writings) && a.writings[i].term == term {
		return &a.writings[i]
	}
	return nil
}
