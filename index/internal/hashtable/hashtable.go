// Package hashtable is a map for keys that are hashes already.
//
// It hashes nothing again, and a lookup usually reads one cache line. That makes it several times as
// fast as a Go map, which matters in the loops that run once for every word of a build.
package hashtable

import (
	"math/bits"

	"freshet/index/internal/prefetch"
)

// Table maps hashes to values by open addressing. It takes the hashes 0 and 1 for the same.
type Table[V any] struct {
	slots []slot[V] // a power of two, at most half of them taken
	taken int
}

type slot[V any] struct {
	hash  uint64 // 0 in a free slot
	value V
}

// New returns a table that takes n values before it has to grow.
func New[V any](n int) Table[V] { return Table[V]{slots: make([]slot[V], 2<<bits.Len(uint(n)))} }

// Get returns the value of a hash, or nil. The pointer is valid until the next Add.
func (t *Table[V]) Get(hash uint64) *V {
	if s := t.probe(max(1, hash)); s.hash != 0 {
		return &s.value
	}
	return nil
}

// Prefetch has the processor load where a hash would be, for a Get that comes soon.
func (t *Table[V]) Prefetch(hash uint64) { prefetch.Value(&t.slots[hash>>32&uint64(len(t.slots)-1)]) }

// Add is like Get, but first gives a new hash the zero value.
func (t *Table[V]) Add(hash uint64) *V {
	if 2*t.taken >= len(t.slots) {
		t.grow()
	}
	s := t.probe(max(1, hash))
	if s.hash == 0 {
		s.hash, t.taken = max(1, hash), t.taken+1
	}
	return &s.value
}

// probe starts from the upper half of the hash, which is the better one after a multiplication.
func (t *Table[V]) probe(hash uint64) *slot[V] {
	for i := hash >> 32; ; i++ {
		if s := &t.slots[i&uint64(len(t.slots)-1)]; s.hash == hash || s.hash == 0 {
			return s
		}
	}
}

func (t *Table[V]) grow() {
	old := t.slots
	t.slots = make([]slot[V], 2*len(old))
	for _, s := range old {
		if s.hash != 0 {
			*t.probe(s.hash) = s
		}
	}
}
