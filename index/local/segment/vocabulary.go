package segment

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	segapi "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum"
	zapx "github.com/blevesearch/zapx/v17"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/query"
)

// ExactVariant returns the form as its own only variant, if the segment holds it.
func (s *Segment) ExactVariant(form string) ([]Variant, error) {
	buf := s.scratch.Get().(*scratch)
	defer s.scratch.Put(buf)
	_, held, err := buf.lexicon.Get([]byte(form))
	if !held {
		return nil, err
	}
	return []Variant{{strings.Clone(form), analysis.AllLanguages}}, nil
}

// variants returns the forms that stand for a spelling: its own in every language,
// and in each language those that share a stem with it.
func (r *Reader) variants(spelling string) ([]Variant, error) {
	variants, err := r.ExactVariant(analysis.Fold(spelling))
	if err != nil {
		return nil, err
	}
	stems, err := r.stemsIn(spelling)
	if err != nil {
		return nil, err
	}
	for _, stem := range stems {
		err := r.visitEntry(stem.Text, func(form []byte, languages analysis.Languages) {
			shared := stem.Languages & languages
			if i := slices.IndexFunc(variants, func(v Variant) bool { return v.Form == string(form) }); i >= 0 {
				variants[i].Languages |= shared
			} else if shared != 0 {
				variants = append(variants, Variant{string(form), shared})
			}
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(variants, func(a, b Variant) int { return strings.Compare(a.Form, b.Form) })
	return variants, nil
}

// looseVariants returns a word's variants, with those that it matches loosely.
func (r *Reader) looseVariants(ctx context.Context, w query.Word) ([]Variant, error) {
	near, err := r.Word(ctx, w.Spelling)
	if err != nil {
		return nil, err
	}
	byForm := make(map[string]analysis.Languages, len(near.Variants))
	for _, v := range near.Variants {
		byForm[v.Form] = v.Languages
	}
	if err := r.addLoose(byForm, w.Loosely(r.Languages)); err != nil {
		return nil, err
	}
	variants := make([]Variant, 0, len(byForm))
	for _, form := range slices.Sorted(maps.Keys(byForm)) {
		variants = append(variants, Variant{form, byForm[form]})
	}
	return variants, nil
}

// Completions returns the first forms, up to a limit, that start with a prefix, and how many count towards that limit.
func (r *Reader) Completions(prefix string, limit int) (variants []Variant, counted int, err error) {
	if r.permitted != nil {
		return r.permittedCompletions(prefix, limit)
	}
	err = scan(r.lexicon, prefix, func(rest []byte, _ uint64) bool {
		variants = append(variants, Variant{prefix + string(rest), analysis.AllLanguages})
		return len(variants) < limit
	})
	return variants, len(variants), err
}

// Forms visits every form, with its number of pages, until visit returns false.
func (s *Segment) Forms(visit func(form []byte, pages int) bool) error {
	return scan(s.lexicon, "", func(form []byte, entry uint64) bool {
		return visit(form, pagesOfForm(s.positions, entry))
	})
}

// Spelling returns a form with the accents that the segment's pages always give it.
func (r *Reader) Spelling(form string) (spelling string, err error) {
	err = r.visitEntry(spellingsKey(form), func(accented []byte, _ analysis.Languages) {
		if spelling != "" && r.permitted != nil { // any one of several might be a hidden page's
			spelling = form
		}
		spelling = cmp.Or(spelling, string(accented))
	})
	return cmp.Or(spelling, form), err
}

// scan visits what follows a prefix in each key that has it, until visit returns false.
func scan(fst *vellum.FST, prefix string, visit func(rest []byte, value uint64) bool) error {
	keys, err := fst.Iterator(prefixRange(prefix))
	for ; err == nil; err = keys.Next() {
		if key, value := keys.Current(); !visit(key[len(prefix):], value) {
			return nil
		}
	}
	if errors.Is(err, vellum.ErrIteratorDone) {
		return nil
	}
	return err
}

func prefixRange(prefix string) (start, end []byte) {
	return []byte(prefix), []byte(prefix + "\xff") // no UTF-8 text holds that byte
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

// Vocabulary visits the terms of a field that have a prefix and that an automaton accepts, each
// with its number of pages, until visit returns false. A nil automaton accepts all;
// any other is offered only the words of scripts that have spaces.
func (s *Segment) Vocabulary(f document.Field, prefix string, accept segapi.Automaton, visit func(term string, pages int) bool) error {
	dictionary, err := s.zap.Dictionary(f.String())
	if err != nil {
		return err
	}
	if accept != nil {
		accept = spaced{accept}
	}
	start, end := prefixRange(prefix)
	var list segapi.PostingsList
	// Count from the postings: in a merged zap file, the iterator's own counts stay at 1 after the first term that has one page.
	for terms := dictionary.(*zapx.Dictionary).AutomatonIteratorOmitCount(accept, start, end); ; {
		entry, err := terms.Next()
		if entry == nil || err != nil {
			return err
		}
		if list, err = dictionary.PostingsList([]byte(entry.Term), nil, list); err != nil || !visit(entry.Term, int(list.Count())) {
			return err
		}
	}
}
