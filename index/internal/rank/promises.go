package rank

import "math"

// promise is a page, or the first page of a block, with the greatest key that a hit from it could have.
type promise struct {
	key float64
	Ref
}

// promises is a heap with the greatest key on top. It is the hottest one, so it does without container/heap's calls.
type promises []promise

func (h promises) best() float64 {
	if len(h) == 0 {
		return math.Inf(-1)
	}
	return h[0].key
}

// arrange makes a heap of promises that were appended.
func (h promises) arrange() {
	for i := len(h)/2 - 1; i >= 0; i-- {
		h.sink(i, h[i])
	}
}

func (h *promises) push(p promise) {
	*h = append(*h, p)
	h.raise(len(*h)-1, 0, p)
}

func (h *promises) pop() Ref {
	top, last := (*h)[0], (*h)[len(*h)-1]
	if *h = (*h)[:len(*h)-1]; len(*h) > 0 {
		h.sink(0, last)
	}
	return top.Ref
}

// raise puts a promise in the hole at i or above it, but no higher than top.
func (h promises) raise(i, top int, p promise) {
	for ; i > top && h[(i-1)/2].key < p.key; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = p
}

// sink puts a promise in the hole at top or below it. The hole first goes all the way down, which needs no guesses from the processor.
func (h promises) sink(top int, p promise) {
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
