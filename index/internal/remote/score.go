package remote

import (
	"cmp"
	"fmt"
	"slices"

	"freshet/index/analysis"
	"freshet/index/internal/rank"
	"freshet/index/query"
)

const (
	// maxPairs bounds the phrases of one search, which cost the cluster most.
	maxPairs = 32
	// A pair is left out if it weighs less than this share of the heaviest word.
	minPairShare = 0.03
)

// scoring is a clause that adds to a page's score, with the name and detail of its factor.
type scoring struct {
	clause
	name, detail string
}

// score returns the clauses that make up a score, as many as there is room for, the weightiest first.
func (p *Plan) score(room int) (all []scoring) {
	o := p.outline
	add := func(c clause, name, detail string) {
		if room >= c.leaves {
			room, all = room-c.leaves, append(all, scoring{c, name, detail})
		}
	}
	if len(o.Words) == 0 {
		add(constant(everything, rank.FilterScore), "filters", "the query has no words")
		return all
	}
	if o.Name != "" {
		add(scoredTerm(nameTerm(o.Name), o.NameWeight), "name", "its title, its address or links to it give the page this name")
	}
	if o.Quotation != nil {
		add(constant(p.inRow(o.Quotation, 0, 1), o.QuotationWeight), "quotation", "the page holds the query word for word")
	}
	words := slices.DeleteFunc(slices.Clone(o.Words), func(w rank.Weighed) bool { return w.Holders == 0 })
	if len(words) == 0 {
		return all
	}
	slices.SortStableFunc(words, func(a, b rank.Weighed) int { return cmp.Compare(b.Weight, a.Weight) })
	// A word takes about three clauses, and one more for each language in which its inflections count.
	languages := p.languages[:min(len(p.languages), max(1, room*2/3/len(words)-3))]
	for _, w := range words {
		add(p.scoreWord(w, languages), "word "+w.Spelling, fmt.Sprintf("idf %.2f", w.IDF))
	}
	pairs := slices.DeleteFunc(slices.Clone(o.Pairs), func(r rank.Pair) bool {
		return r.Weight < minPairShare*words[0].IDF || o.Of(r.Words[0]).Holders == 0 || o.Of(r.Words[1]).Holders == 0
	})
	slices.SortStableFunc(pairs, func(a, b rank.Pair) int { return cmp.Compare(b.Weight, a.Weight) })
	for _, r := range pairs[:min(len(pairs), maxPairs)] {
		slop := rank.Window - 1
		if len(formsInRow(r.Words[:])) > len(r.Words) { // the characters of a pair must not come apart
			slop = 0
		}
		add(p.inRow(r.Words[:], slop, rank.PairWeight*r.Weight), "proximity", "neighbours in the query stand close together")
	}
	return all
}

func (p *Plan) scoreWord(w rank.Weighed, languages []analysis.Language) clause {
	weight, minor := w.Weight, w.Minor&p.spoken
	if minor == p.spoken {
		weight, minor = weight*rank.StopShare, 0
	}
	if w.Prefix {
		return p.scorePrefix(w.Word, weight)
	}
	terms := termsOf(w.Word, languages)
	c := scoredTerm(terms[0], weight*(1+rank.TypedWeight))
	if len(terms) > 1 {
		var variants []clause
		for _, term := range terms {
			variants = append(variants, scoredTerm(term, weight))
		}
		c = anyOf(best(0, variants...), scoredTerm(terms[0], weight*rank.TypedWeight))
	}
	if minor != 0 {
		c = clause{"boosting", object{"positive": c.json(), "negative": inLanguages(minor).json(), "negative_boost": rank.StopShare}, c.leaves + 1}
	}
	return c
}

// inRow scores the pages whose title or text has the stems of some words in a row.
func (p *Plan) inRow(words []query.Word, slop int, weight float32) clause {
	var clauses []clause
	for _, reading := range p.readings(words) {
		clauses = append(clauses, phrase(stemsField, reading, slop, weight), phrase(titleStemsField, reading, slop, weight))
	}
	if clauses == nil {
		return nothing
	}
	// Frequencies in the title and the text would be added before they saturate. This comes close.
	return best(0.3, clauses...)
}
