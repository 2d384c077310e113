package rank

import (
	"math"
	"math/bits"

	"freshet/index/local/segment"
)

// openBlock holds a bound on the key of each page of a block that has not been scored yet.
// Few of them ever are, so the best is searched for each time instead of sorting them.
type openBlock struct {
	first Ref
	left  uint64
	best  int
	keys  [segment.BlockPages]float64
}

// findBest returns the greatest key that is left, and notes its page.
func (b *openBlock) findBest() float64 {
	most, best := math.Inf(-1), 0
	for rest := b.left; rest != 0; rest &= rest - 1 {
		if i := bits.TrailingZeros64(rest); b.keys[i] > most {
			most, best = b.keys[i], i
		}
	}
	b.best = best
	return most
}

// keyed is something with its key, or with an upper bound on its keys.
type keyed[T any] struct {
	key float64
	of  T
}

// maxHeap has the greatest key on top. It is the hottest code of a search, so it avoids the interface calls of container/heap.
type maxHeap[T any] []keyed[T]

func (h maxHeap[T]) best() float64 {
	if len(h) == 0 {
		return math.Inf(-1)
	}
	return h[0].key
}

// init makes a heap of entries that were appended.
func (h maxHeap[T]) init() {
	for i := len(h)/2 - 1; i >= 0; i-- {
		h.siftDown(i, h[i])
	}
}

func (h *maxHeap[T]) push(p keyed[T]) {
	*h = append(*h, p)
	h.siftUp(len(*h)-1, 0, p)
}

func (h *maxHeap[T]) pop() keyed[T] {
	top, last := (*h)[0], (*h)[len(*h)-1]
	if *h = (*h)[:len(*h)-1]; len(*h) > 0 {
		h.siftDown(0, last)
	}
	return top
}

// siftUp puts an entry in the hole at i or above it, but no higher than top.
func (h maxHeap[T]) siftUp(i, top int, p keyed[T]) {
	for ; i > top && h[(i-1)/2].key < p.key; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = p
}

// siftDown puts an entry in the hole at top or below it. The hole first goes all the way down, which takes no unpredictable branch.
func (h maxHeap[T]) siftDown(top int, p keyed[T]) {
	i := top
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) {
			var right int
			if h[child+1].key > h[child].key {
				right = 1
			}
			child += right
		}
		h[i], i = h[child], child
	}
	h.siftUp(i, top, p)
}
