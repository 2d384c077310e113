package rank

import (
	"sync"

	"github.com/bits-and-blooms/bitset"
)

// sets lends a plan its sets of pages. They are most of what a search would allocate, so the next one uses them again.
type sets struct {
	made []*bitset.BitSet
	lent int
}

// maxKeptSets keeps a long query from leaving its hundreds of sets behind.
const maxKeptSets = 32

var spareSets = sync.Pool{New: func() any { return &sets{} }}

// lend returns a set for so many pages, with anything in it.
func (s *sets) lend(pages uint) *bitset.BitSet {
	if s.lent == len(s.made) {
		s.made = append(s.made, bitset.New(pages))
	} else if s.made[s.lent].Len() != pages {
		s.made[s.lent] = bitset.New(pages)
	}
	s.lent++
	return s.made[s.lent-1]
}

func (s *sets) empty(pages int) *bitset.BitSet { return s.lend(uint(pages)).ClearAll() }

func (s *sets) copyOf(set *bitset.BitSet) *bitset.BitSet {
	same := s.lend(set.Len())
	copy(same.Words(), set.Words())
	return same
}

// Release lets another search use the plan's memory. Neither the plan nor its matches may be used afterwards.
func (p *Plan) Release() {
	if len(p.sets.made) <= maxKeptSets {
		p.sets.lent = 0
		spareSets.Put(p.sets)
	}
	p.sets = nil
}
