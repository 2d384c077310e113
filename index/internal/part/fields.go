package part

import "math"

// Field is one of the fields of the Bleve index.
type Field uint8

// The fields. Those before Names are scored together, by BM25F.
const (
	Title Field = iota
	Headings
	Text
	Anchors
	Address
	Names // whole names that the page goes by, each one term
	Links // the hosts and addresses that it links to
	numFields

	numScored = Names
)

// String returns the field's name in the Bleve index.
func (f Field) String() string {
	return [numFields]string{"title", "headings", "text", "anchors", "url", "names", "links"}[f]
}

// weighting holds what an occurrence in each field counts for, and how fully the field's length
// discounts it (BM25's b). Headings count on top of their place in the text. URLs are not
// discounted, so that copies of a page at longer addresses tie with it.
var weighting = [numScored]struct{ weight, b float32 }{
	Title:    {2, 0.75},
	Headings: {1, 0.75},
	Text:     {1, 0.75},
	Anchors:  {1, 0.5},
	Address:  {1, 0},
}

// Lengths holds the number of words in each scored field of a page.
type Lengths [numScored]uint32

// Totals sums the lengths of many pages.
type Totals struct{ words, pages [numScored]int }

func (t *Totals) count(lengths Lengths) {
	for f, n := range lengths {
		t.words[f] += int(n)
		t.pages[f] += int(min(n, 1))
	}
}

// Add takes in the pages of another Totals.
func (t *Totals) Add(other Totals) {
	for f := range numScored {
		t.words[f] += other.words[f]
		t.pages[f] += other.pages[f]
	}
}

// Averages holds each field's mean length over the pages that have the field.
type Averages [numScored]float32

// Averages rounds to steps of 4%, so that a few new pages rarely outdate the cached postings.
func (t *Totals) Averages() Averages {
	const stepsToDouble = 16
	var averages Averages
	for f := range numScored {
		mean := max(1, float64(t.words[f])/float64(max(1, t.pages[f])))
		averages[f] = float32(math.Exp2(math.Round(math.Log2(mean)*stepsToDouble) / stepsToDouble))
	}
	return averages
}

// averagesOf returns the averages over some pages and those of other parts.
func averagesOf(docs []Doc, others []*Part) Averages {
	var totals Totals
	for i := range docs {
		totals.count(docs[i].Lengths)
	}
	for _, other := range others {
		totals.Add(other.Totals)
	}
	return totals.Averages()
}

// norms turns counts into BM25F frequencies.
type norms struct {
	lengths  []Lengths // by page
	averages Averages
}

// Frequency weighs a number of occurrences in one field of a page.
func (n *norms) Frequency(f Field, doc uint32, count int) float32 {
	w := weighting[f]
	return w.weight * float32(count) / (1 - w.b + w.b*float32(n.lengths[doc][f])/n.averages[f])
}

func (n *norms) sum(doc uint32, counts *Lengths) (frequency float32) {
	for f, count := range counts {
		if count > 0 {
			frequency += n.Frequency(Field(f), doc, int(count))
		}
	}
	return frequency
}
