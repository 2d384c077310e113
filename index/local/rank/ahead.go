package rank

import (
	"freshet/index/internal/prefetch"
	"freshet/index/local/segment"
)

// lookahead holds the occurrences of some terms in a batch of pages.
type lookahead struct {
	found segment.Occurrences
	ends  []int32 // in found, for each page and each term
}

// readAhead finds some terms in all of a batch of pages, so that no page has to wait for memory when its turn comes.
func (p *Plan) readAhead(terms []*term, batch []Ref) {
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
}

// turnTo turns the terms that were read ahead to the i-th page of the batch.
func (p *Plan) turnTo(i int, ref Ref) {
	a := &p.pool.ahead
	ends := a.ends[i*len(p.aheadOf):]
	for j, t := range p.aheadOf {
		t.turnTo(ref, a.found[ends[j]:ends[j+1]])
	}
}
