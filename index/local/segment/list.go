package segment

import (
	"math/bits"
	"slices"

	"github.com/bits-and-blooms/bitset"
)

// BlockPages is how many neighbouring pages make a block. A block's pages are the bits of one uint64 in a set.
const BlockPages = 64

// List is the pages that hold a word, in order, with the impact of its frequency in each.
type List struct {
	impacts []Impact

	// A sparse list has its pages' numbers.
	docs []uint32
	// A dense one has them as a set, and for each block the number of pages before it and its highest impact.
	set      *bitset.BitSet
	before   []uint32
	blockMax []Impact

	// Only the list of a single form has records.
	records
}

var emptyList = &List{}

// isDense reports whether n of a segment's pages are so many that a set takes hardly more memory than their numbers.
func isDense(n, pages int) bool { return n*BlockPages >= pages }

// setPages completes a list that has only its impacts. It leaves the set empty.
func (l *List) setPages(set *bitset.BitSet) {
	impacts, words := l.impacts, set.Words()
	defer set.ClearAll()
	if !isDense(len(impacts), int(set.Len())) {
		l.docs = make([]uint32, 0, len(impacts))
		for doc := range Members(set) {
			l.docs = append(l.docs, doc)
		}
		return
	}
	l.set, l.before, l.blockMax = set.Clone(), make([]uint32, len(words)), make([]Impact, len(words))
	start := 0
	for block, word := range words {
		end := start + bits.OnesCount64(word)
		var highest uint32
		for _, impact := range impacts[start:end] {
			highest = max(highest, uint32(impact))
		}
		l.before[block], l.blockMax[block], start = uint32(start), Impact(highest), end
	}
}

// only returns the list of a form in some of its pages.
func (l *List) only(docs []uint32, buf *scratch) *List {
	some := &List{impacts: make([]Impact, len(docs)), records: l.records}
	some.picks = make([]uint32, len(docs))
	for i, doc := range docs {
		at, _ := l.find(doc)
		some.impacts[i], some.picks[i] = l.impacts[at], uint32(at)
	}
	if !isDense(len(docs), int(buf.set.Len())) {
		some.docs = docs
		return some
	}
	include(buf.set, docs)
	some.setPages(buf.set)
	return some
}

// Len returns the number of pages.
func (l *List) Len() int { return len(l.impacts) }

// find returns where a page is in the list.
func (l *List) find(doc uint32) (i int, ok bool) {
	if l.set == nil {
		return slices.BinarySearch(l.docs, doc)
	}
	word, bit := l.set.Words()[doc/BlockPages], uint64(1)<<(doc%BlockPages)
	return int(l.before[doc/BlockPages]) + bits.OnesCount64(word&(bit-1)), word&bit != 0
}

// all yields the index and the number of each page.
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

// Set returns the list's pages. A sparse list calls empty for a set to put them in. The caller must not change the result.
func (l *List) Set(empty func() *bitset.BitSet) *bitset.BitSet {
	if l.set != nil {
		return l.set
	}
	set := empty()
	include(set, l.docs)
	return set
}

// Intersects reports whether any of the list's pages is in a set.
func (l *List) Intersects(set *bitset.BitSet) bool {
	for _, doc := range l.all {
		if set.Test(uint(doc)) {
			return true
		}
	}
	return false
}

// MaxImpacts fills in the highest impact in each of some blocks, which are in order.
func (l *List) MaxImpacts(blockMax []Impact, blocks []uint32) {
	if l.set != nil {
		for i, block := range blocks {
			blockMax[i] = l.blockMax[block]
		}
		return
	}
	next := 0
	for i, block := range blocks {
		for blockMax[i] = 0; next < len(l.docs) && l.docs[next]/BlockPages <= block; next++ {
			if l.docs[next]/BlockPages == block {
				blockMax[i] = max(blockMax[i], l.impacts[next])
			}
		}
	}
}

// locate returns the list's pages in a block, as bits, and the index in the list of the first.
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

// Block returns the list's pages in a block, as bits, and their highest impact.
func (l *List) Block(block uint32) (held uint64, highest Impact) {
	held, first := l.locate(block)
	if l.set != nil {
		return held, l.blockMax[block]
	}
	for _, impact := range l.impacts[first : first+bits.OnesCount64(held)] {
		highest = max(highest, impact)
	}
	return held, highest
}

// Impacts fills in the impact of each of some pages of a block.
func (l *List) Impacts(impacts []Impact, block uint32, pages uint64) {
	held, first := l.locate(block)
	if held == pages {
		copy(impacts, l.impacts[first:])
		return
	}
	clear(impacts)
	for both := held & pages; both != 0; both &= both - 1 {
		earlier := both&-both - 1
		impacts[bits.OnesCount64(pages&earlier)] = l.impacts[first+bits.OnesCount64(held&earlier)]
	}
}

// bytes leaves out the impacts and the records of a form, which stay in their file.
func (l *List) bytes() int { return 4*len(l.docs) + (4+4+1)*len(l.picks) + (8+4+1)*len(l.before) }
