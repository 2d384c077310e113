package rank

import (
	"fmt"
	"slices"

	"freshet/index/internal/query"
	"freshet/index/internal/snippet"
)

// Factor is one part of a score.
type Factor struct {
	Name   string
	Value  float32
	Detail string
}

// Explain scores one page on its own, without bounds or shortcuts. The factors add up to its score.
func (p *Plan) Explain(ref Ref) []Factor {
	var factors []Factor
	var sum float32
	add := func(name string, value float32, detail string) {
		if value > 0 {
			factors, sum = append(factors, Factor{name, value, detail}), sum+value
		}
	}
	shelf := p.shelves[ref.Shelf]
	language := shelf.Languages[ref.Doc]
	for _, t := range p.scored {
		frequency, typed := t.frequenciesIn(ref)
		detail := fmt.Sprintf("idf %.2f, weighted frequency %.2f", t.idf, frequency)
		if t.minor.Has(language) {
			detail += ", a stop word"
		}
		add("word "+t.Spelling, t.weight(language)*saturate(frequency), detail)
		add("exact form "+t.Spelling, typedWeight*t.weight(language)*saturate(typed), "")
	}
	if len(p.scored) == 0 {
		add("filters", filterScore, "the query has no words")
	}
	pairs, quotation := p.closeness(ref)
	add("proximity", pairs, "neighbours in the query stand close together")
	add("quotation", quotation, "the page holds the query word for word")
	add("name", p.name(ref), "its title, its address or links to it give the page this name")
	add("links", sum*(linkFactor(shelf.Ranks[ref.Doc])-1), fmt.Sprintf("link score %.2f of 1", shelf.Ranks[ref.Doc]))
	return factors
}

// Evidence returns the forms that match in a page, and where in its title and text they stand.
func (p *Plan) Evidence(ref Ref) (snippet.Terms, []snippet.Match) {
	terms, byID := snippet.Terms{}, make([]snippet.Term, len(p.scored))
	var places []uint64 // a position above a term's ID, which sorts far faster than a Match
	language := p.shelves[ref.Shelf].Languages[ref.Doc]
	for id, t := range p.scored {
		byID[id] = snippet.Term{ID: id, Weight: t.idf * t.share(language), Minor: t.minor.Has(language)}
		for _, v := range t.postings[ref.Shelf].Variants {
			if v.Languages.Has(language) {
				terms[v.Form] = byID[id]
			}
		}
		for _, position := range t.positionsIn(ref) {
			places = append(places, uint64(position)<<32|uint64(id))
		}
	}
	slices.Sort(places)
	matches := make([]snippet.Match, len(places))
	for i, place := range places {
		matches[i] = snippet.Match{Term: byID[uint32(place)], Position: int(place >> 32)}
	}
	return terms, matches
}

// Unknown returns the query's words that no showing page holds in any form.
func (p *Plan) Unknown() (words []query.Word) {
	for _, w := range query.Words(p.query) {
		held := w.Prefix
		for s, postings := range p.terms[keyOf(w)].postings {
			held = held || postings.All.Meets(p.shelves[s].Showing)
		}
		if !held {
			words = append(words, w)
		}
	}
	return words
}
