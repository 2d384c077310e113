package rank

import (
	"slices"

	"freshet/index/analysis"
	"freshet/index/snippet"
)

// evidence is what one call of Evidence leaves for the next. Most hits are alike in shelf and language.
type evidence struct {
	shelf    int32
	language analysis.Language
	terms    snippet.Terms
	byID     []snippet.Term

	places  []uint64 // a position above a term's ID, which sorts far faster than a Match
	matches []snippet.Match
}

// Evidence returns the forms that match in a page, and where in its title and text they stand.
// They are good until the next call.
func (p *Plan) Evidence(ref Ref) (snippet.Terms, []snippet.Match) {
	e := &p.evidence
	if language := p.shelves[ref.Shelf].Languages[ref.Doc]; e.terms == nil || e.shelf != ref.Shelf || e.language != language {
		e.gatherTerms(p.scored, ref.Shelf, language)
	}
	e.places = e.places[:0]
	for id, t := range p.scored {
		for _, position := range t.positionsIn(ref) {
			e.places = append(e.places, uint64(position)<<32|uint64(id))
		}
	}
	slices.Sort(e.places)
	resize(&e.matches, len(e.places))
	for i, place := range e.places {
		e.matches[i] = snippet.Match{Term: e.byID[uint32(place)], Position: int(place >> 32)}
	}
	return e.terms, e.matches
}

func (e *evidence) gatherTerms(scored []*term, shelf int32, language analysis.Language) {
	e.shelf, e.language, e.terms, e.byID = shelf, language, snippet.Terms{}, e.byID[:0]
	for id, t := range scored {
		e.byID = append(e.byID, snippet.Term{ID: id, Weight: t.idf * t.share(language), Minor: t.minor.Has(language)})
		for _, v := range t.postings[shelf].Variants {
			if v.Languages.Has(language) {
				e.terms[v.Form] = e.byID[id]
			}
		}
	}
}
