package rank

import (
	"freshet/index/analysis"
	"freshet/index/internal/part"
)

// The weights of the score's parts, beside BM25F's 1. docs/ranking.md gives the whole formula.
const (
	k1 = 1.2 // how soon more occurrences in a page stop counting
	k3 = 3   // the same for those in the query

	stopShare     = 0.1
	typedWeight   = 0.3 // the very form that was typed
	orderedWeight = 0.2 // two words as they stand in the query
	nearWeight    = 0.3 // two words within window of each other
	window        = 8

	quotationWeight = 0.6 // the whole query word for word, if it has minQuotation words
	minQuotation    = 4
	nameWeight      = 0.6 // the whole query is a name of the page
	linkWeight      = 0.1 // the most that links to a page raise its score by

	// filterScore lets links order the pages of a query without words.
	filterScore = 1
)

// saturate is BM25's curve, from 0 up to 1.
func saturate(frequency float32) float32 { return frequency / (frequency + k1) }

// pair is two words that stand a distance apart in the query.
type pair struct {
	a, b     *term
	distance int32
}

// weight is that of the pair's commoner word.
func (r pair) weight(language analysis.Language) float32 {
	return min(r.a.idf, r.b.idf) * min(r.a.share(language), r.b.share(language))
}

// ceiling bounds the frequency of the pair in a page by those of its words.
func (r pair) ceiling(ref Ref) float32 {
	a, _ := r.a.frequenciesIn(ref)
	b, _ := r.b.frequenciesIn(ref)
	return min(a, b)
}

// wholeWeight is what the query's words weigh together.
func (p *Plan) wholeWeight(language analysis.Language) (sum float32) {
	for _, t := range p.scored {
		sum += t.weight(language)
	}
	return sum
}

func linkFactor(rank float32) float32 { return 1 + linkWeight*rank }

// Score is what a page that matches scores. sheet.bound must never be below it.
func (p *Plan) Score(ref Ref) float32 {
	shelf := &p.shelves[ref.Shelf]
	language := shelf.Languages[ref.Doc]
	for _, t := range p.scored {
		t.turn(ref)
	}
	var words float32
	for _, t := range p.scored {
		all, typed := t.frequenciesIn(ref)
		weight, share := t.idf*t.repeats, t.share(language)
		if postings := &t.postings[ref.Shelf]; postings.All == postings.Typed {
			words += (1 + typedWeight) * weight * share * saturate(all)
		} else {
			words += weight * share * saturate(all)
			words += typedWeight * weight * share * saturate(typed)
		}
	}
	if len(p.scored) == 0 {
		words = filterScore
	}
	pairs, quotation := p.closeness(ref)
	return (words + p.name(ref) + pairs + quotation) * linkFactor(shelf.Ranks[ref.Doc])
}

// name is the part of a page's score that comes from having the query for a name.
func (p *Plan) name(ref Ref) float32 {
	named := namedFrom(p.named[ref.Shelf], ref.Doc)
	if len(named) == 0 || named[0].doc != ref.Doc {
		return 0
	}
	return nameWeight * p.wholeWeight(p.shelves[ref.Shelf].Languages[ref.Doc]) * named[0].strength
}

func (p *Plan) mayQuote(ref Ref) bool {
	for _, t := range p.scored { // the quotation's words, each once
		if frequency, _ := t.frequenciesIn(ref); frequency == 0 {
			return false
		}
	}
	return true
}

// closeness is the part of a page's score that comes from where the words stand.
func (p *Plan) closeness(ref Ref) (pairs, quotation float32) {
	shelf := &p.shelves[ref.Shelf]
	language := shelf.Languages[ref.Doc]
	for _, r := range p.pairs {
		ceiling := r.ceiling(ref)
		if ceiling == 0 {
			continue
		}
		// Positions below the title's length are in the title.
		a, b := r.a.positionsIn(ref), r.b.positionsIn(ref)
		titleEnd, inTitle := int32(shelf.Lengths[ref.Doc][part.Title]), 0
		for inTitle < len(a) && a[inTitle] < titleEnd {
			inTitle++
		}
		titleOrdered, titleNear := meetings(a[:inTitle], b, r.distance)
		textOrdered, textNear := meetings(a[inTitle:], b, r.distance)
		score := func(title, text int) float32 {
			return saturate(min(ceiling, shelf.Frequency(part.Title, ref.Doc, title)+shelf.Frequency(part.Text, ref.Doc, text)))
		}
		pairs += r.weight(language) * (orderedWeight*score(titleOrdered, textOrdered) + nearWeight*score(titleNear, textNear))
	}
	if p.quotation != nil && p.mayQuote(ref) && occurs(p.quotation, ref, anywhere) {
		quotation = quotationWeight * p.wholeWeight(language)
	}
	return pairs, quotation
}

// meetings counts the positions in a that have one of b a distance after them, and those that have one near.
func meetings(a, b []int32, distance int32) (ordered, near int) {
	for _, position := range a {
		for len(b) > 0 && b[0] <= position-window {
			b = b[1:]
		}
		if len(b) == 0 {
			break
		}
		if b[0] >= position+window {
			continue
		}
		near++
		for _, other := range b {
			if other >= position+distance {
				if other == position+distance {
					ordered++
				}
				break
			}
		}
	}
	return ordered, near
}
