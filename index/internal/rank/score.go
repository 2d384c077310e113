package rank

import (
	"context"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/analysis"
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

// weight is the most that the term's occurrences can add to a page in a language.
func (t *term) weight(language analysis.Language) float32 {
	return t.idf * t.repeats * t.share[language]
}

// pair is two words that stand a distance apart in the query.
type pair struct {
	a, b     *term
	distance int32
}

// weight is that of the pair's commoner word.
func (r pair) weight(language analysis.Language) float32 {
	return min(r.a.idf, r.b.idf) * min(r.a.share[language], r.b.share[language])
}

// ceiling bounds the frequency of the pair in a page by those of its words.
func (r pair) ceiling(ref Ref) float32 {
	return min(r.a.postings[ref.Shelf].All.Frequency(ref.Doc), r.b.postings[ref.Shelf].All.Frequency(ref.Doc))
}

// wholeWeight is what the query's words weigh together.
func (p *Plan) wholeWeight(language analysis.Language) (sum float32) {
	for _, t := range p.scored {
		sum += t.weight(language)
	}
	return sum
}

func linkFactor(rank float32) float32 { return 1 + linkWeight*rank }

// estimate is the part of a page's score that needs no positions, and the most that they could add.
type estimate struct {
	base, slack float32
	next        int32 // in its bucket, counted from 1
}

// bound is the most that a page with a link score can score, and its very score if there is no slack.
func (e *estimate) bound(rank float32) float32 {
	const rounding = 1.001 // a bound and its score are summed in different orders
	if e.slack > 0 {
		return (e.base + e.slack) * linkFactor(rank) * rounding
	}
	return e.base * linkFactor(rank)
}

// estimate fills in the estimates of a set of the pages on shelf s. It leaves nonsense in the others.
func (q *queue) estimate(ctx context.Context, s int, pages *bitset.BitSet, estimates []estimate) error {
	p, n := q.plan, int(pages.Count())
	shelf := &p.shelves[s]
	languages := shelf.Languages
	for doc := range members(pages) {
		estimates[doc] = estimate{}
	}
	add := func(t *term, l *part.List, weight float32) {
		weight *= t.idf * t.repeats
		if len(l.Docs) <= 2*n { // picking out the pages would cost more than it saves
			frequencies := l.Frequencies[:len(l.Docs)]
			for i, doc := range l.Docs {
				estimates[doc].base += weight * t.share[languages[doc]] * saturate(frequencies[i])
			}
			return
		}
		q.places = l.Within(pages, q.places[:0])
		for _, i := range q.places {
			doc := l.Docs[i]
			estimates[doc].base += weight * t.share[languages[doc]] * saturate(l.Frequencies[i])
		}
	}
	for _, t := range p.scored {
		if postings := &t.postings[s]; postings.All == postings.Typed {
			add(t, postings.All, 1+typedWeight)
		} else {
			add(t, postings.All, 1)
			add(t, postings.Typed, typedWeight)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	for _, r := range p.pairs {
		short, long := r.a.postings[s].All, r.b.postings[s].All
		if len(short.Docs) > len(long.Docs) {
			short, long = long, short
		}
		q.places = short.Within(pages, q.places[:0])
		for _, i := range q.places {
			doc := short.Docs[i]
			ceiling := min(short.Frequencies[i], long.Frequency(doc))
			estimates[doc].slack += (orderedWeight + nearWeight) * r.weight(languages[doc]) * saturate(ceiling)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	var whole [analysis.NumLanguages]float32
	for language := range shelf.Spoken.All() {
		whole[language] = p.wholeWeight(language)
	}
	if len(p.scored) == 0 {
		for doc := range members(pages) {
			estimates[doc].base = filterScore
		}
	}
	if p.quotation != nil {
		for doc := range members(pages) {
			if p.mayQuote(Ref{int32(s), doc}) {
				estimates[doc].slack += quotationWeight * whole[languages[doc]]
			}
		}
	}
	return shelf.Visit(part.Names, p.name, func(doc uint32, count int) {
		if pages.Test(uint(doc)) {
			estimates[doc].base += nameWeight * whole[languages[doc]] * saturate(float32(count))
		}
	})
}

func (p *Plan) mayQuote(ref Ref) bool {
	for _, t := range p.scored { // the quotation's words, each once
		if _, ok := t.postings[ref.Shelf].All.Find(ref.Doc); !ok {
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
		titleEnd, inTitle := int32(shelf.Docs[ref.Doc].Lengths[part.Title]), 0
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
