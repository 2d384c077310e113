package rank

import (
	"iter"

	"freshet/index/internal/prefetch"
	"freshet/index/local/segment"
)

// lookahead holds the occurrences of some terms in a batch of pages.
type lookahead struct {
	found segment.Occurrences
	ends  []int32 // in found, for each page and each term
}

// readAhead yields each of a batch of pages with its place there, and with some terms turned to it.
// It first finds the terms in all the pages, so that no page has to wait for memory.
func (p *Plan) readAhead(terms []*term, batch []Ref) iter.Seq2[int, Ref] {
	return func(yield func(int, Ref) bool) {
		for _, t := range p.aheadOf {
			t.at = nowhere
		}
		a := &p.pool.ahead
		p.aheadOf, a.found, a.ends = terms, a.found[:0], append(a.ends[:0], 0)
		for _, ref := range batch {
			prefetch.Value(&p.segments[ref.Segment].Lengths[ref.Doc])
			for _, t := range terms {
				a.found = t.postings[ref.Segment].Find(a.found, ref.Doc)
				a.ends = append(a.ends, int32(len(a.found)))
			}
		}
		a.found.Fetch()
		for i, ref := range batch {
			ends := a.ends[i*len(terms):]
			for j, t := range terms {
				t.turnTo(ref, a.found[ends[j]:ends[j+1]])
			}
			if !yield(i, ref) {
				return
			}
		}
	}
}
