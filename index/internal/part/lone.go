package part

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"freshet/index/analysis"
	"freshet/index/query"
	"freshet/internal/page"
)

// Lone is one page, analysed as a part would analyse it but not indexed. It is for one goroutine.
type Lone struct {
	Doc
	// Links returns the page's terms of the field Links.
	Links func() map[string]int

	byForm   map[string]uint32
	byStem   map[string][]uint32
	inverted *inversion
	sorted   func() []string // the forms
}

// NewLone analyses a page that is no control page.
func NewLone(p page.Page) *Lone {
	b, source := newBatch(), &Source{Page: p}
	l := &Lone{Doc: b.analyse(source), byForm: b.byForm, inverted: b.invert()}
	l.Links = sync.OnceValue(func() map[string]int {
		terms := map[string]int{}
		for term := range linkTerms(source) {
			terms[term] = 1
		}
		return terms
	})
	l.sorted = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(l.byForm)) })
	l.byStem = make(map[string][]uint32, len(b.terms))
	for _, s := range b.spellings {
		for _, stem := range analysis.Stems(s.text, l.Grammar.Set()) {
			if terms := l.byStem[stem.Text]; !slices.Contains(terms, s.term) {
				l.byStem[stem.Text] = append(terms, s.term)
			}
		}
	}
	return l
}

// Forms yields each of the page's forms once.
func (l *Lone) Forms() iter.Seq[string] { return maps.Keys(l.byForm) }

// Stems yields each of the page's stems that is not also one of its forms.
func (l *Lone) Stems() iter.Seq[string] {
	return func(yield func(string) bool) {
		for stem := range l.byStem {
			if _, isForm := l.byForm[stem]; !isForm && !yield(stem) {
				return
			}
		}
	}
}

// Holds reports whether the page has a word, given the word's stems.
func (l *Lone) Holds(w *query.Word, stems []analysis.Stem) bool {
	return l.anyVariant(w, stems, func(t uint32) bool { return !w.InTitle || l.inverted.of(t)[0].field() == Title }) // which is read first
}

// Positions returns, in order, the positions of a word in the page's title and text.
func (l *Lone) Positions(w *query.Word, stems []analysis.Stem) (positions []int32) {
	l.anyVariant(w, stems, func(t uint32) bool {
		for _, o := range l.inverted.of(t) {
			if o.hasPosition() {
				positions = append(positions, int32(o.position()))
			}
		}
		return false
	})
	slices.Sort(positions)
	return positions
}

// anyVariant offers accept the terms that stand for a word, some more than once, until it takes one.
func (l *Lone) anyVariant(w *query.Word, stems []analysis.Stem, accept func(term uint32) bool) bool {
	if w.Prefix {
		forms := l.sorted()
		for i, _ := slices.BinarySearch(forms, w.Form); i < len(forms) && strings.HasPrefix(forms[i], w.Form); i++ {
			if accept(l.byForm[forms[i]]) {
				return true
			}
		}
		return false
	}
	if t, ok := l.byForm[w.Form]; ok && accept(t) {
		return true
	}
	return slices.ContainsFunc(stems, func(stem analysis.Stem) bool {
		return stem.Languages.Has(l.Grammar) && slices.ContainsFunc(l.byStem[stem.Text], accept)
	})
}
