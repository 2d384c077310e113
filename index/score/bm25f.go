package score

import (
	"math"

	"freshet/index/internal/document"
)

// FieldWeights holds what an occurrence in each field counts for, and how fully the field's length
// discounts it (BM25's b). Headings and the names of terms count on top of their place in the text,
// and are not discounted, since each says as much on a long page as on a short one. Nor are URLs,
// so that copies of a page at longer addresses tie with it.
//
// Indexes store frequencies that were computed from these, so a change needs a new index format.
var FieldWeights = [document.NumScored]struct{ Weight, B float32 }{
	document.Title:    {2, 0.75},
	document.Headings: {2, 0},
	document.Text:     {1, 0.75},
	document.Anchors:  {1, 0.5},
	document.Address:  {1, 0},
}

// Totals sums the field lengths of many pages.
type Totals struct{ words, pages [document.NumScored]int }

// AddPage takes in one page.
func (t *Totals) AddPage(lengths document.FieldCounts) {
	for f, n := range lengths {
		t.words[f] += int(n)
		t.pages[f] += int(min(n, 1))
	}
}

// Add takes in the pages of another Totals.
func (t *Totals) Add(other Totals) {
	for f := range document.NumScored {
		t.words[f] += other.words[f]
		t.pages[f] += other.pages[f]
	}
}

// Has reports whether any of the pages has a field.
func (t *Totals) Has(f document.Field) bool { return t.pages[f] > 0 }

// Averages holds each field's mean length over the pages that have the field.
type Averages [document.NumScored]float32

// Averages rounds to steps of 4%, so that a few new pages rarely change any score.
func (t *Totals) Averages() Averages {
	const stepsToDouble = 16
	var averages Averages
	for f := range document.NumScored {
		mean := max(1, float64(t.words[f])/float64(max(1, t.pages[f])))
		averages[f] = float32(math.Exp2(math.Round(math.Log2(mean)*stepsToDouble) / stepsToDouble))
	}
	return averages
}

// FieldFrequency weighs a number of occurrences in one field of a page with some lengths.
func (a *Averages) FieldFrequency(f document.Field, count int, lengths *document.FieldCounts) float32 {
	w := FieldWeights[f]
	return w.Weight * float32(count) / (1 - w.B + w.B*float32(lengths[f])/a[f])
}

// Frequency returns the BM25F frequency of a word: the sum of FieldFrequency over its counts.
func (a *Averages) Frequency(counts, lengths *document.FieldCounts) (frequency float32) {
	for f, count := range counts {
		if count > 0 {
			frequency += a.FieldFrequency(document.Field(f), int(count), lengths)
		}
	}
	return frequency
}
