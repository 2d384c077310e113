package segment

import (
	"context"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
	segapi "github.com/blevesearch/scorch_segment_api/v2"

	"freshet/index/analysis"
	"freshet/index/internal/document"
)

func everywhere(form string) Variant { return Variant{Form: form, Languages: analysis.AllLanguages} }

// ExactVariant returns the form as its own only variant, if the segment holds it.
func (s *Segment) ExactVariant(form string) ([]Variant, error) {
	buf := s.scratch.Get().(*scratch)
	defer s.scratch.Put(buf)
	buf.term = append(buf.term[:0], form...)
	if held, err := buf.holds(buf.term); !held {
		return nil, err
	}
	return []Variant{everywhere(strings.Clone(form))}, nil
}

// variants returns the forms that stand for a word: its own in every language,
// and in each language those that share a stem with it.
func (r *Reader) variants(w *Word) ([]Variant, error) {
	form := analysis.Fold(w.Spelling)
	variants, err := r.ExactVariant(form)
	if err != nil {
		return nil, err
	}
	buf := r.scratch.Get().(*scratch)
	defer r.scratch.Put(buf)
	err = r.stem(buf, w)
	for i := 0; i < len(w.stems) && err == nil; i++ {
		if stem := w.stems[i]; stem.Languages&r.Languages != 0 {
			variants, err = r.appendStemmed(variants, buf, stem, form)
		}
	}
	return r.unite(variants), err
}

// looseVariants returns a word's variants, with those that it matches loosely.
func (r *Reader) looseVariants(ctx context.Context, w *Word) ([]Variant, error) {
	near, err := r.inflected(ctx, w)
	if err != nil {
		return nil, err
	}
	variants, err := r.appendLoose(slices.Clone(near.Variants), w.Loosely(r.Languages))
	return r.unite(variants), err
}

// unite sorts variants, and leaves two of a form at most: one for whole languages, and one for pages in the others.
func (s *Segment) unite(variants []Variant) []Variant {
	slices.SortFunc(variants, func(a, b Variant) int { return strings.Compare(a.Form, b.Form) })
	united := make([]Variant, 0, len(variants))
	for len(variants) > 0 {
		whole := Variant{Form: variants[0].Form}
		var pages []uint32
		for ; len(variants) > 0 && variants[0].Form == whole.Form; variants = variants[1:] {
			if pages = append(pages, variants[0].Pages...); variants[0].Pages == nil {
				whole.Languages |= variants[0].Languages
			}
		}
		if whole.Languages != 0 {
			united = append(united, whole)
		}
		if pages = slices.DeleteFunc(pages, func(doc uint32) bool { return whole.Languages.Has(s.AnalyzedAs[doc]) }); len(pages) > 0 {
			slices.Sort(pages)
			united = append(united, Variant{whole.Form, analysis.AllLanguages &^ whole.Languages, slices.Compact(pages)})
		}
	}
	return united
}

// eachForm visits the forms that have a prefix, in order, until visit returns false.
func (s *Segment) eachForm(prefix string, visit func(form string) bool) error {
	buf := s.scratch.Get().(*scratch)
	defer s.scratch.Put(buf)
	return buf.scan(document.Text, prefix, nil, visit)
}

// Spelling returns how those of some pages that may be quoted for a form write it: as the form if
// one of them does, or else with the accents that come first in order. It returns "" if there is no such page.
func (r *Reader) Spelling(form string, among *bitset.BitSet) (spelling string, err error) {
	l, err := r.Form(form)
	if err != nil || !l.QuotableIn(among) {
		return "", err
	}
	buf := r.scratch.Get().(*scratch)
	defer r.scratch.Put(buf)
	accented, err := r.listed(buf, spellingsKey(form))
	if len(accented) == 0 {
		return form, err
	}
	if accented[0].pages == nil {
		return accented[0].text, nil
	}
	plain := among.Clone()
	for _, word := range accented {
		if spelling == "" && l.only(word.pages, buf).QuotableIn(among) {
			spelling = word.text
		}
		for _, doc := range word.pages {
			plain.Clear(uint(doc))
		}
	}
	if l.QuotableIn(plain) {
		return form, nil
	}
	return spelling, nil
}

// spaced keeps an automaton out of Chinese, Japanese and Korean terms. Those are indexed as single characters and
// bigrams, so none is near a longer word. But the automaton would have to visit them all to find that out.
type spaced struct{ segapi.Automaton }

func (a spaced) CanMatch(state int) bool { return state >= 0 && a.Automaton.CanMatch(state) }

func (a spaced) Accept(state int, b byte) int {
	if b >= 0xe3 && b <= 0xe9 || b == 0xeb || b == 0xec { // how UTF-8 starts U+3000 to U+9FFF and most of Hangul
		return -1
	}
	return a.Automaton.Accept(state, b)
}

// Vocabulary visits, in order, the terms of the field Title, or with Text of all the scored fields, that have a prefix and that an
// automaton accepts, until visit returns false. Each comes with its pages that are neither deleted nor hidden, and has some.
// A nil automaton accepts all; any other is offered only the words of scripts that have spaces.
func (r *Reader) Vocabulary(f document.Field, prefix string, accept segapi.Automaton, visit func(term string, docs []uint32) bool) error {
	if accept != nil {
		accept = spaced{accept}
	}
	buf := r.scratch.Get().(*scratch)
	defer r.scratch.Put(buf)
	return buf.eachTerm(f, prefix, accept, func(term string, list pageList) bool {
		docs := list.all()
		if r.permitted != nil {
			docs = r.permitted.keep(docs)
		}
		return len(docs) == 0 || visit(term, docs)
	})
}
