package part

import (
	"errors"
	"slices"
	"strings"

	segment "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum"

	"freshet/index/internal/analysis"
)

// Stems holds a word's stems in each language.
type Stems [analysis.NumLanguages][]string

// StemsOf stems a spelling in some languages.
func StemsOf(spelling string, languages analysis.Languages) *Stems {
	var stems Stems
	for language := range languages.All() {
		stems[language] = language.Stems(spelling)
	}
	return &stems
}

// Variants returns, in order, the forms that stand for a word: itself in every language,
// and in each language the forms that share a stem with it. Stems is nil for the form alone.
func (p *Part) Variants(form string, stems *Stems) ([]Variant, error) {
	var variants []Variant
	held, err := p.lexicon.Contains([]byte(form))
	if held {
		variants = append(variants, Variant{form, analysis.AllLanguages})
	}
	if stems == nil || err != nil {
		return variants, err
	}
	for language := range p.Spoken.All() {
		for _, stem := range stems[language] {
			err := scan(p.stems, stemKey(language.Code(), stem), func(alike []byte) bool {
				i, found := slices.BinarySearchFunc(variants, alike, func(v Variant, form []byte) int { return strings.Compare(v.Form, string(form)) })
				if !found {
					variants = slices.Insert(variants, i, Variant{Form: string(alike)})
				}
				variants[i].Languages |= language.Set()
				return true
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return variants, nil
}

// Completions returns the first forms, up to a limit, that start with a prefix.
func (p *Part) Completions(prefix string, limit int) (variants []Variant, err error) {
	err = scan(p.lexicon, prefix, func(rest []byte) bool {
		variants = append(variants, Variant{prefix + string(rest), analysis.AllLanguages})
		return len(variants) < limit
	})
	return variants, err
}

// Spelling returns a form with the accents that the part's pages always give it.
func (p *Part) Spelling(form string) (spelling string, err error) {
	spelling = form
	err = scan(p.stems, stemKey(spellingKey, form), func(accented []byte) bool {
		spelling = string(accented)
		return false
	})
	return spelling, err
}

// scan visits what follows a prefix in each key that has it, until visit returns false.
func scan(fst *vellum.FST, prefix string, visit func(rest []byte) bool) error {
	keys, err := fst.Iterator(prefixRange(prefix))
	for ; err == nil; err = keys.Next() {
		if key, _ := keys.Current(); !strings.HasPrefix(string(key), prefix) || !visit(key[len(prefix):]) {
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

// Vocabulary visits the terms of a field that have a prefix and that an automaton accepts, each
// with its number of pages, until visit returns false. A nil automaton accepts all.
func (p *Part) Vocabulary(f Field, prefix string, accept segment.Automaton, visit func(term string, pages int) bool) error {
	dictionary, err := p.segment.Dictionary(f.String())
	if err != nil {
		return err
	}
	start, end := prefixRange(prefix)
	for terms := dictionary.AutomatonIterator(accept, start, end); ; {
		entry, err := terms.Next()
		if entry == nil || err != nil || !visit(entry.Term, int(entry.Count)) {
			return err
		}
	}
}
