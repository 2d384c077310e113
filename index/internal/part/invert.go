package part

import (
	"slices"

	"freshet/index/internal/wire"
)

// spot is where in a page a word stands: its position, above three bits for its field.
type spot uint32

func spotAt(f Field, position int) spot { return spot(position)<<3 | spot(f) }
func (s spot) field() Field             { return Field(s & 7) }
func (s spot) position() int            { return int(s >> 3) }

// hasPosition reports whether the index keeps the position.
func (s spot) hasPosition() bool { return s.field() == Text || s.field() == Title }

// note is a word as a page lists it, and occurrence the same as its term does.
type (
	note struct {
		term uint32
		spot
	}
	occurrence struct {
		doc uint32
		spot
	}
)

// inversion holds a batch's occurrences in order of term, and then as they were read.
type inversion struct {
	all  []occurrence
	ends []uint32 // by term
}

func (v *inversion) of(term uint32) []occurrence {
	if term == 0 {
		return v.all[:v.ends[0]]
	}
	return v.all[v.ends[term-1]:v.ends[term]]
}

// invert is a counting sort of the notes. Its short loops let the processor wait for many cache misses at once.
func (b *batch) invert() *inversion {
	all := slices.Grow(b.inverted.all[:0], cap(b.notes))[:len(b.notes)]
	next := append(b.inverted.ends[:0], make([]uint32, len(b.terms))...)
	for _, n := range b.notes {
		next[n.term]++
	}
	var sum uint32
	for term, count := range next {
		next[term], sum = sum, sum+count
	}
	start := 0
	for doc, end := range b.ends {
		for _, n := range b.notes[start:end] {
			all[next[n.term]] = occurrence{uint32(doc), n.spot}
			next[n.term]++
		}
		start = end
	}
	b.inverted = inversion{all, next}
	return &b.inverted
}

// addAll lists the pages of a term's occurrences, and appends to gaps those between its positions in each.
func (p *postings) addAll(all []occurrence, gaps []byte) []byte {
	for i := 0; i < len(all); {
		var counts Lengths
		doc, start, last := all[i].doc, len(gaps), 0
		for ; i < len(all) && all[i].doc == doc; i++ {
			at := all[i].spot
			if counts[at.field()]++; at.hasPosition() {
				gaps, last = wire.AppendInt(gaps, at.position()-last), at.position()
			}
		}
		p.add(int(doc), entry{counts, len(gaps) - start})
	}
	return gaps
}
