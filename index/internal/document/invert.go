package document

import "slices"

// Place is where in a page a word stands: its position, above a bit that says whether it may be quoted and three for its field.
type Place uint32

const quotableBit = 1 << 3

func placeAt(f Field, position int, quotable bool) Place {
	p := Place(position)<<4 | Place(f)
	if quotable {
		p |= quotableBit
	}
	return p
}

// Field returns the field.
func (p Place) Field() Field { return Field(p & 7) }

// Position counts the words before it in the page.
func (p Place) Position() int { return int(p >> 4) }

// Quotable reports whether the word is in the title, or in text that the page lets us show.
func (p Place) Quotable() bool { return p&quotableBit != 0 }

// HasPosition reports whether an index keeps the position. Phrases match only where it does.
func (p Place) HasPosition() bool { return p.Field() == Text || p.Field() == Title }

// token is a word as a page lists it.
type token struct {
	term uint32
	Place
}

// Occurrence is a word as its term lists it. Doc counts the pages since the analyzer's Reset.
type Occurrence struct {
	Doc uint32
	Place
}

// Inverted holds the words of an analyzer's pages by term.
type Inverted struct {
	all  []Occurrence
	ends []uint32 // by term
}

// Of returns the occurrences of a term, in the order in which they were read.
func (v *Inverted) Of(term uint32) []Occurrence {
	if term == 0 {
		return v.all[:v.ends[0]]
	}
	return v.all[v.ends[term-1]:v.ends[term]]
}

// Invert sorts the words by term. The result is valid until the next call.
// It is a counting sort, whose short loops let the processor wait for many cache misses at once.
func (a *Analyzer) Invert() *Inverted {
	all := slices.Grow(a.inverted.all[:0], cap(a.tokens))[:len(a.tokens)]
	next := append(a.inverted.ends[:0], make([]uint32, len(a.terms))...)
	for _, t := range a.tokens {
		next[t.term]++
	}
	var sum uint32
	for term, count := range next {
		next[term], sum = sum, sum+count
	}
	start := 0
	for doc, end := range a.ends {
		for _, t := range a.tokens[start:end] {
			all[next[t.term]] = Occurrence{uint32(doc), t.Place}
			next[t.term]++
		}
		start = end
	}
	a.inverted = Inverted{all, next}
	return &a.inverted
}
