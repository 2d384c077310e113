package rank

import (
	"sync"

	"github.com/bits-and-blooms/bitset"
)

// setPool lends a plan its bit sets. They are most of what a search would allocate, so the next search uses them again.
type setPool struct {
	made []*bitset.BitSet
	lent int
}

// maxKeptSets keeps a long query from leaving its hundreds of sets behind.
const maxKeptSets = 32

var setPools = sync.Pool{New: func() any { return &setPool{} }}

// lend returns a set for so many pages, which may hold anything.
func (s *setPool) lend(pages uint) *bitset.BitSet {
	if s.lent == len(s.made) {
		s.made = append(s.made, bitset.New(pages))
	} else if s.made[s.lent].Len() != pages {
		s.made[s.lent] = bitset.New(pages)
	}
	s.lent++
	return s.made[s.lent-1]
}

func (s *setPool) empty(pages int) *bitset.BitSet { return s.lend(uint(pages)).ClearAll() }

func (s *setPool) copyOf(set *bitset.BitSet) *bitset.BitSet {
	same := s.lend(set.Len())
	copy(same.Words(), set.Words())
	return same
}

// Close implements engine.Plan. Neither the plan nor its matches may be used afterwards.
func (p *Plan) Close() {
	if len(p.pool.made) <= maxKeptSets {
		p.pool.lent = 0
		setPools.Put(p.pool)
	}
	p.pool = nil
}
