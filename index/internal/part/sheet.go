package part

import (
	"iter"
)

// Analyser reads pages as a part would, for an index that is kept elsewhere. It is for one goroutine.
type Analyser struct{ batch *batch }

// NewAnalyser returns an analyser, which gets faster as it meets words again.
func NewAnalyser() *Analyser { return &Analyser{newBatch()} }

// Sheet is all that a part would hold of one page. It is good until its analyser's next page.
type Sheet struct {
	Doc
	Record Record
	Words  []Word
	// TitleRow holds the title's forms in order. Rows holds those of the text and of the description, if there are any.
	TitleRow []string
	Rows     [][]string
	Names    map[string]int
	Links    iter.Seq[string]
}

// Word is a form with the page's spellings of it, and how often each field has it.
type Word struct {
	Form      string
	Spellings []string
	Counts    Lengths
}

// Doc is the part of a page's Sheet that costs least.
func (a *Analyser) Doc(s *Source) Doc {
	a.batch.reset()
	return a.batch.analyse(s)
}

// Sheet analyses a page.
func (a *Analyser) Sheet(s *Source) *Sheet {
	b := a.batch
	sheet := &Sheet{Doc: a.Doc(s), Links: func(func(string) bool) {}}
	if sheet.Record = b.records; !s.Control {
		sheet.Names, sheet.Links = names(s), linkTerms(s)
	}
	places := make(map[uint32]int, len(b.seen)) // in Words, by term
	for _, seen := range b.seen {
		spelling := &b.spellings[seen]
		at, ok := places[spelling.term]
		if !ok {
			at, sheet.Words = len(sheet.Words), append(sheet.Words, Word{Form: b.terms[spelling.term].form})
			places[spelling.term] = at
		}
		sheet.Words[at].Spellings = append(sheet.Words[at].Spellings, spelling.text)
	}
	last := -Gap
	for _, n := range b.notes {
		word := &sheet.Words[places[n.term]]
		word.Counts[n.field()]++
		switch {
		case !n.hasPosition() || n.position() == last: // a pair of characters stands where its first does
			continue
		case n.field() == Title:
			sheet.TitleRow = append(sheet.TitleRow, word.Form)
		case n.position() > last+1:
			sheet.Rows = append(sheet.Rows, []string{word.Form})
		default:
			row := &sheet.Rows[len(sheet.Rows)-1]
			*row = append(*row, word.Form)
		}
		last = n.position()
	}
	return sheet
}

// Frequencies returns the BM25F frequency of each of the page's words.
func (s *Sheet) Frequencies(averages Averages) []float32 {
	n, frequencies := norms{[]Lengths{s.Lengths}, averages}, make([]float32, len(s.Words))
	for i := range s.Words {
		frequencies[i] = n.sum(0, &s.Words[i].Counts)
	}
	return frequencies
}

// AveragesOf returns the mean lengths of some pages' fields.
func AveragesOf(docs []Doc) Averages { return averagesOf(docs, nil) }

// Weighting returns what an occurrence in the field counts for, and how fully the field's length discounts it.
func (f Field) Weighting() (weight, b float32) { return weighting[f].weight, weighting[f].b }

// Record is one page's anchors and text, as a part keeps them.
type Record []byte

func (r Record) alone() *Part { return &Part{Docs: []Doc{{}}, text: r} }

// Passages returns the page's text in order, and then its description.
func (r Record) Passages() []Passage { return r.alone().Passages(0) }

// Text returns the page's text.
func (r Record) Text() string { return r.alone().FullText(0) }
