package rank

import (
	"bytes"
	"math/bits"

	"freshet/index/local/segment"
)

// subset is some pages of a block, as bits.
type subset struct {
	first Ref // of the block
	pages uint64
}

func (s subset) block() uint32 { return s.first.Doc / segment.BlockPages }

func (s subset) only(pages uint64) subset { return subset{s.first, s.pages & pages} }

// plus returns the first of some pages of the block that starts at r.
func (r Ref) plus(pages uint64) Ref {
	return Ref{r.Segment, r.Doc + uint32(bits.TrailingZeros64(pages))}
}

// keyed is a page with its key, and something that goes with it.
type keyed[T any] struct {
	key int64
	Ref
	with T
}

// pageHeap has the greatest key on top and, of equal keys, the first URL. It avoids the interface calls of container/heap.
type pageHeap[T any] struct {
	entries  []keyed[T]
	segments []SegmentView
}

func (h *pageHeap[T]) precedes(a, b *keyed[T]) bool {
	switch {
	case a.key != b.key:
		return a.key > b.key
	case a.Segment == b.Segment:
		return a.Doc < b.Doc
	}
	return bytes.Compare(h.segments[a.Segment].URLBytes(int(a.Doc)), h.segments[b.Segment].URLBytes(int(b.Doc))) < 0
}

// init makes a heap of entries that were appended.
func (h *pageHeap[T]) init() {
	for i := len(h.entries)/2 - 1; i >= 0; i-- {
		h.siftDown(i)
	}
}

func (h *pageHeap[T]) pop() keyed[T] {
	top, last := h.entries[0], len(h.entries)-1
	h.entries[0] = h.entries[last]
	h.entries = h.entries[:last]
	h.siftDown(0)
	return top
}

// siftDown moves an entry whose key has fallen to its place.
func (h *pageHeap[T]) siftDown(i int) {
	entries := h.entries
	for child := 2*i + 1; child < len(entries); i, child = child, 2*child+1 {
		if child+1 < len(entries) && h.precedes(&entries[child+1], &entries[child]) {
			child++
		}
		if !h.precedes(&entries[child], &entries[i]) {
			return
		}
		entries[i], entries[child] = entries[child], entries[i]
	}
}
