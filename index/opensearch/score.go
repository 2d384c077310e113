package opensearch

import (
	"cmp"
	"slices"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/query"
	"freshet/index/score"
)

const (
	// maxPairs bounds the sloppy phrases of one search, which cost the cluster most.
	maxPairs = 32
	// A pair is left out if it weighs less than this share of the heaviest word's idf.
	minPairShare = 0.03
)

// scoring is the clause that computes one part of the score.
type scoring struct {
	clause
	part *score.Part
}

// chooseScoring turns the parts of the score into clauses, as far as the cluster's limit leaves room for them.
// Words come after the few parts that are about the whole query, and pairs last, each the heaviest first.
func (p *plan) chooseScoring() {
	room := maxLeaves - max(p.full().leaves, p.partial(nil).leaves)
	add := func(part *score.Part, languages []analysis.Language) {
		if c := p.scoreClause(part, languages); c.leaves <= room {
			room, p.scoring = room-c.leaves, append(p.scoring, scoring{c, part})
		}
	}
	unknown := func(w score.Placed) bool { return p.weighed.Terms[w.Term].DocFreq == 0 }
	var words, pairs []*score.Part
	for part := range p.weighed.Parts {
		switch {
		case part.Feature == score.Word && !unknown(score.Placed{Term: part.Term}):
			words = append(words, part)
		case part.Feature == score.Pair && !slices.ContainsFunc(part.Words, unknown):
			pairs = append(pairs, part)
		case part.Feature != score.Word && part.Feature != score.Pair:
			add(part, nil)
		}
	}
	if len(words) == 0 {
		return
	}
	slices.SortStableFunc(words, func(a, b *score.Part) int { return cmp.Compare(b.Weight, a.Weight) })
	// A word takes some clauses, and one more for each language in which its inflections count.
	perWord := 3
	if slices.ContainsFunc(p.weighed.Terms, func(t score.Term) bool { return t.Loose }) {
		perWord = 9
	}
	languages := p.languages[:min(len(p.languages), max(1, room*2/3/len(words)-perWord))]
	for _, part := range words {
		add(part, languages)
	}
	pairs = slices.DeleteFunc(pairs, func(part *score.Part) bool { return p.weight(part) < minPairShare*p.weighed.Terms[words[0].Term].IDF })
	slices.SortStableFunc(pairs, func(a, b *score.Part) int { return cmp.Compare(p.weight(b), p.weight(a)) })
	for _, part := range pairs[:min(len(pairs), maxPairs)] {
		add(part, nil)
	}
}

// weight returns the one weight that a part other than a word has in all pages, whatever their language.
func (p *plan) weight(part *score.Part) float32 { return p.weighed.MinWeight(part, p.languageSet) }

// scoreClause returns the clause that measures a part's feature. A word's inflections count in some languages.
func (p *plan) scoreClause(part *score.Part, languages []analysis.Language) clause {
	words := make([]query.Word, len(part.Words))
	for i, w := range part.Words {
		words[i] = p.weighed.Terms[w.Term].Word
		words[i].Position = int(w.Position)
	}
	switch part.Feature {
	case score.Word:
		return p.sets.lessLost(p.scoreWord(part, languages), p.weighed.Terms[part.Term].Word)
	case score.Pair:
		slop := score.Window - 1
		if len(formSequence(words)) > len(words) { // the characters of a bigram must not come apart
			slop = 0
		}
		return p.scorePhrase(words, slop, p.weight(part)*score.PairStrength(1, 1))
	case score.Phrase:
		return constant(p.scorePhrase(words, 0, 1), p.weight(part))
	case score.Name:
		return p.sets.lessLost(scoredTerm(nameTerm(p.weighed.Name), p.weight(part)), query.Words(p.query.Clauses)...)
	}
	return constant(everything, p.weight(part))
}

func (p *plan) scoreWord(part *score.Part, languages []analysis.Language) clause {
	w, weight := p.weighed.Terms[part.Term].Word, p.weighed.MaxWeight(part, p.languageSet)
	if w.Prefix {
		return p.scorePrefix(w, weight)
	}
	terms := termsOf(w, languages)
	c := scoredTerm(terms[0], weight*score.WordStrength(1, 1))
	if len(terms) > 1 || w.Loose {
		var variants []clause
		if w.Loose { // these are too many to score one by one, so they count as one occurrence
			inText, inTitle := w, w
			inText.InTitle, inTitle.InTitle = false, true
			variants = append(variants, constant(p.sets.holdingLoosely(inText), weight*score.Saturate(1)),
				constant(p.sets.holdingLoosely(inTitle), weight*score.Saturate(score.FieldWeights[document.Title].Weight)))
		}
		for _, term := range terms {
			variants = append(variants, scoredTerm(term, weight*score.WordStrength(1, 0)))
		}
		c = anyOf(best(0, variants...), scoredTerm(terms[0], weight*score.WordStrength(0, 1)))
	}
	if stopWordIn := part.StopWordIn & p.languageSet; stopWordIn != 0 && stopWordIn != p.languageSet {
		lowered := object{"positive": c.json(), "negative": p.sets.InLanguages(stopWordIn).json(), "negative_boost": score.StopWordShare}
		return newClause("boosting", lowered, c.leaves+1)
	}
	return c
}

// scorePhrase scores the pages whose title or text has the stems of some words in a row.
func (p *plan) scorePhrase(words []query.Word, slop int, weight float32) clause {
	weight /= float32(len(formSequence(words))) // the cluster runs a similarity's script once for each word of a phrase, and adds them up
	var clauses []clause
	for _, stemmed := range p.stemSequences(words) {
		clauses = append(clauses, phrase(stemsField, stemmed, slop, weight), phrase(titleStemsField, stemmed, slop, weight))
	}
	if clauses == nil {
		return nothing
	}
	// BM25F adds the frequencies in the title and the text before it saturates them. This comes close.
	return best(0.3, clauses...)
}
