package rank

import (
	"fmt"

	"freshet/index/query"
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
