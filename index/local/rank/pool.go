package rank

import (
	"sync"

	"github.com/bits-and-blooms/bitset"
)

// workspace is the memory of a plan. It is most of what a search would allocate, so the next search uses it again.
type workspace struct {
	// sets has those of each length, and setBytes is the size of them all.
	sets     map[uint]*setStack
	setBytes int

	terms     []*term
	lentTerms int

	subsets []subset
	queue   queue
	ahead   lookahead
	marks   marks
	places  []int32 // of a phrase
}

type setStack struct {
	made []*bitset.BitSet
	lent int
}

// These keep a long query from leaving its memory behind.
const maxKeptBytes, maxKeptTerms = 8 << 20, 128

var workspaces = sync.Pool{New: func() any { return &workspace{sets: map[uint]*setStack{}} }}

func (s *workspace) newTerm() *term {
	if s.lentTerms == len(s.terms) {
		s.terms = append(s.terms, &term{at: nowhere})
	}
	s.lentTerms++
	return s.terms[s.lentTerms-1]
}

// lend returns a set for so many pages, which may hold anything.
func (s *workspace) lend(pages uint) *bitset.BitSet {
	stack := s.sets[pages]
	if stack == nil {
		stack = &setStack{}
		s.sets[pages] = stack
	}
	if stack.lent == len(stack.made) {
		stack.made, s.setBytes = append(stack.made, bitset.New(pages)), s.setBytes+int(pages/8)
	}
	stack.lent++
	return stack.made[stack.lent-1]
}

func (s *workspace) empty(pages int) *bitset.BitSet { return s.lend(uint(pages)).ClearAll() }

func (s *workspace) copyOf(set *bitset.BitSet) *bitset.BitSet {
	same := s.lend(set.Len())
	copy(same.Words(), set.Words())
	return same
}

// Close implements engine.Plan. Neither the plan nor its matches may be used afterwards.
func (p *Plan) Close() {
	w := p.pool
	if p.pool = nil; w.setBytes > maxKeptBytes || len(w.terms) > maxKeptTerms {
		return
	}
	for _, t := range w.terms[:w.lentTerms] {
		clear(t.postings)
		*t = term{at: nowhere, postings: t.postings[:0], positions: t.positions, found: t.found}
	}
	for length, stack := range w.sets {
		if stack.lent == 0 { // its segment may be gone
			w.setBytes -= len(stack.made) * int(length/8)
			delete(w.sets, length)
		}
		stack.lent = 0
	}
	w.lentTerms, w.queue.ranking, w.queue.of = 0, nil, nil
	workspaces.Put(w)
}
