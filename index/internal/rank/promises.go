package rank

import (
	"math"
	"math/bits"

	"freshet/index/internal/part"
)

// blockKeys bounds the keys of the pages that an opened block has left. Few of them are ever
// asked for, so each is picked out when its turn comes.
type blockKeys struct {
	first Ref
	left  uint64
	best  int
	keys  [part.BlockPages]float64
}

// findBest returns the greatest key that is left, and notes its page.
func (b *blockKeys) findBest() float64 {
	most, best := math.Inf(-1), 0
	for rest := b.left; rest != 0; rest &= rest - 1 {
		if i := bits.TrailingZeros64(rest); b.keys[i] > most {
			most, best = b.keys[i], i
		}
	}
	b.best = best
	return most
}

// promise is the greatest key that a hit from a block could have.
type promise[T any] struct {
	key float64
	of  T
}

// promises is a heap with the greatest key on top. It is the hottest one, so it does without container/heap's calls.
type promises[T any] []promise[T]

func (h promises[T]) best() float64 {
	if len(h) == 0 {
		return math.Inf(-1)
	}
	return h[0].key
}

// arrange makes a heap of promises that were appended.
func (h promises[T]) arrange() {
	for i := len(h)/2 - 1; i >= 0; i-- {
		h.sink(i, h[i])
	}
}

func (h *promises[T]) push(p promise[T]) {
	*h = append(*h, p)
	h.raise(len(*h)-1, 0, p)
}

func (h *promises[T]) pop() promise[T] {
	top, last := (*h)[0], (*h)[len(*h)-1]
	if *h = (*h)[:len(*h)-1]; len(*h) > 0 {
		h.sink(0, last)
	}
	return top
}

// raise puts a promise in the hole at i or above it, but no higher than top.
func (h promises[T]) raise(i, top int, p promise[T]) {
	for ; i > top && h[(i-1)/2].key < p.key; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = p
}

// sink puts a promise in the hole at top or below it. The hole first goes all the way down, which needs no guesses from the processor.
func (h promises[T]) sink(top int, p promise[T]) {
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
	h.raise(i, top, p)
}
