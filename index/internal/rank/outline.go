package rank

import (
	"math"

	"freshet/index/analysis"
	"freshet/index/query"
	"freshet/internal/page"
)

// What an index that is kept elsewhere must know to score as a Plan does.
const (
	Saturation  = k1
	StopShare   = stopShare
	TypedWeight = typedWeight
	PairWeight  = orderedWeight + nearWeight
	Window      = window
	FilterScore = filterScore
)

// LinkFactor is what a page's link score multiplies its score by.
func LinkFactor(rank float32) float32 { return linkFactor(rank) }

// Outline is what each part of a query counts for. It is a Plan without the postings.
type Outline struct {
	// Words holds those that add to a score, each once, in the query's order.
	Words []Weighed
	Pairs []Pair
	// Quotation is a long query's words in a row, and Name the whole query as a name of a page. Either may be empty.
	Quotation                   []query.Word
	Name                        string
	QuotationWeight, NameWeight float32

	places map[termKey]int
}

// Weighed is a word of a query.
type Weighed struct {
	query.Word
	// Holders is the number of pages that have it.
	Holders     int
	IDF, Weight float32
	// Minor holds the languages in which it is a mere stop word.
	Minor analysis.Languages
}

// Pair is two words that are neighbours in a query. The second's Position is their distance.
type Pair struct {
	Words  [2]query.Word
	Weight float32
}

// NewOutline weighs a query for so many pages in some languages. holders has a count for each of query.Words.
func NewOutline(q query.All, spoken analysis.Languages, pages int, holders []int) *Outline {
	p := &Plan{query: q, spoken: spoken, terms: map[termKey]*term{}, allStops: analysis.AllLanguages}
	held := map[*term]int{}
	for i, w := range query.Words(q) {
		if p.terms[keyOf(w)] == nil {
			t := &term{Word: w, stops: stopsOf(w), idf: idf(max(pages, holders[i]), holders[i])}
			p.terms[keyOf(w)], held[t] = t, holders[i]
		}
	}
	o := &Outline{Name: p.weigh(), places: map[termKey]int{}}
	// A word that is a stop word anywhere counts as one in the parts that have a single weight for all pages.
	share := func(t *term) float32 {
		if t.minor&spoken != 0 {
			return stopShare
		}
		return 1
	}
	var whole float32
	for i, t := range p.scored {
		o.Words, o.places[keyOf(t.Word)] = append(o.Words, Weighed{t.Word, held[t], t.idf, t.idf * t.repeats, t.minor}), i
		whole += t.idf * t.repeats * share(t)
	}
	o.QuotationWeight, o.NameWeight = quotationWeight*whole, nameWeight*whole
	for _, r := range p.pairs {
		a, b := r.a.Word, r.b.Word
		a.Position, b.Position = 0, int(r.distance)
		o.Pairs = append(o.Pairs, Pair{[2]query.Word{a, b}, min(r.a.idf, r.b.idf) * min(share(r.a), share(r.b))})
	}
	for _, at := range p.quotation {
		w := at.Word
		w.Position = int(at.position)
		o.Quotation = append(o.Quotation, w)
	}
	return o
}

// Of returns the entry of one of query.Words.
func (o *Outline) Of(w query.Word) *Weighed { return &o.Words[o.places[keyOf(w)]] }

func idf(pages, holders int) float32 {
	return float32(math.Log(1 + (float64(pages-holders)+0.5)/(float64(holders)+0.5)))
}

// AppendSpan adds the span of a query's next clause, or widens the last if the two are overlapping pairs of characters.
func AppendSpan(spans []page.Span, span page.Span) []page.Span {
	if last := len(spans) - 1; last >= 0 && span.Start < spans[last].End {
		spans[last].End = span.End
		return spans
	}
	return append(spans, span)
}
