package segment

import (
	"iter"
	"math/bits"

	"github.com/bits-and-blooms/bitset"
)

// NewSet returns an empty set of the segment's pages.
func (s *Segment) NewSet() *bitset.BitSet { return bitset.New(uint(s.Len())) }

// Members is BitSet.EachSet in a form that the compiler inlines.
func Members(set *bitset.BitSet) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for w, word := range set.Words() {
			for ; word != 0; word &= word - 1 {
				if !yield(uint32(w*BlockPages + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

func include(set *bitset.BitSet, docs []uint32) {
	words := set.Words()
	for _, doc := range docs {
		words[doc/BlockPages] |= 1 << (doc % BlockPages)
	}
}
