package part

import (
	"math/bits"
	"slices"

	"github.com/bits-and-blooms/bitset"
)

// BlockPages is how many neighbouring pages make a block: those of one word of a set.
const BlockPages = 64

// List is the pages that hold a word, in order, with the level of its frequency in each.
type List struct {
	levels []Level

	// A list of few pages has their numbers.
	docs []uint32
	// Any other has them as a set, and for each block the number of pages before it and its highest level.
	set    *bitset.BitSet
	before []uint32
	maxima []Level

	// Only the list of a single form has records.
	records
}

var emptyList = &List{}

// isDense reports whether a list of n pages takes about as little room with a set, in a part of so many pages.
func isDense(n, pages int) bool { return n*BlockPages >= pages }

// takePages gives a list that has its levels the pages of a set, which it leaves empty.
func (l *List) takePages(set *bitset.BitSet) {
	levels, words := l.levels, set.Words()
	defer set.ClearAll()
	if !isDense(len(levels), int(set.Len())) {
		l.docs = make([]uint32, 0, len(levels))
		for doc := range Members(set) {
			l.docs = append(l.docs, doc)
		}
		return
	}
	l.set, l.before, l.maxima = set.Clone(), make([]uint32, len(words)), make([]Level, len(words))
	start := 0
	for block, word := range words {
		end := start + bits.OnesCount64(word)
		var highest uint32
		for _, level := range levels[start:end] {
			highest = max(highest, uint32(level))
		}
		l.before[block], l.maxima[block], start = uint32(start), Level(highest), end
	}
}

// Len returns the number of pages.
func (l *List) Len() int { return len(l.levels) }

// find returns where a page is in the list.
func (l *List) find(doc uint32) (i int, ok bool) {
	if l.set == nil {
		return slices.BinarySearch(l.docs, doc)
	}
	word, bit := l.set.Words()[doc/BlockPages], uint64(1)<<(doc%BlockPages)
	return int(l.before[doc/BlockPages]) + bits.OnesCount64(word&(bit-1)), word&bit != 0
}

// all yields the place and the number of each page.
func (l *List) all(yield func(int, uint32) bool) {
	for i, doc := range l.docs {
		if !yield(i, doc) {
			return
		}
	}
	if l.set == nil {
		return
	}
	i := 0
	for doc := range Members(l.set) {
		if !yield(i, doc) {
			return
		}
		i++
	}
}

// Set returns the list's pages, in an empty set if it has none of its own. The caller must not change it.
func (l *List) Set(empty func() *bitset.BitSet) *bitset.BitSet {
	if l.set != nil {
		return l.set
	}
	set := empty()
	include(set, l.docs)
	return set
}

// Meets reports whether any of the list's pages is in a set.
func (l *List) Meets(set *bitset.BitSet) bool {
	for _, doc := range l.all {
		if set.Test(uint(doc)) {
			return true
		}
	}
	return false
}

// Maxima fills in the highest level in each of some blocks, which are in order.
func (l *List) Maxima(maxima []Level, blocks []uint32) {
	if l.set != nil {
		for i, block := range blocks {
			maxima[i] = l.maxima[block]
		}
		return
	}
	next := 0
	for i, block := range blocks {
		for maxima[i] = 0; next < len(l.docs) && l.docs[next]/BlockPages <= block; next++ {
			if l.docs[next]/BlockPages == block {
				maxima[i] = max(maxima[i], l.levels[next])
			}
		}
	}
}

// locate returns the list's pages in a block, as its word of a set, and the place of the first.
func (l *List) locate(block uint32) (held uint64, first int) {
	if l.set != nil {
		return l.set.Words()[block], int(l.before[block])
	}
	first, _ = slices.BinarySearch(l.docs, block*BlockPages)
	for i := first; i < len(l.docs) && l.docs[i]/BlockPages == block; i++ {
		held |= 1 << (l.docs[i] % BlockPages)
	}
	return held, first
}

// Block returns the list's pages in a block, as its word of a set, and their highest level.
func (l *List) Block(block uint32) (held uint64, highest Level) {
	held, first := l.locate(block)
	if l.set != nil {
		return held, l.maxima[block]
	}
	for _, level := range l.levels[first : first+bits.OnesCount64(held)] {
		highest = max(highest, level)
	}
	return held, highest
}

// Levels fills in the level of each of some pages of a block.
func (l *List) Levels(levels []Level, block uint32, pages uint64) {
	held, first := l.locate(block)
	if held == pages {
		copy(levels, l.levels[first:])
		return
	}
	clear(levels)
	for both := held & pages; both != 0; both &= both - 1 {
		earlier := both&-both - 1
		levels[bits.OnesCount64(pages&earlier)] = l.levels[first+bits.OnesCount64(held&earlier)]
	}
}

// bytes leaves out the levels and the records of a form, which stay in their file.
func (l *List) bytes() int { return 4*len(l.docs) + (8+4+1)*len(l.before) }
