package segment

import (
	"math/bits"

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
		i = l.search(doc)
		return i, i < len(l.docs) && l.docs[i] == doc
	}
	word, bit := l.set.Words()[doc/BlockPages], uint64(1)<<(doc%BlockPages)
	return int(l.before[doc/BlockPages]) + bits.OnesCount64(word&(bit-1)), word&bit != 0
}

// search returns how many pages of a sparse list come before one. Unlike slices.BinarySearch, it takes no branch that is hard to guess.
func (l *List) search(doc uint32) (before int) {
	for n := len(l.docs); n > 0; n /= 2 {
		less := int((int64(l.docs[before+n/2]) - int64(doc)) >> 63)
		before += (n - n/2) & less
	}
	return before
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

// MaxImpact returns the highest impact in a block.
func (l *List) MaxImpact(block uint32) (highest Impact) {
	if l.set != nil {
		return l.blockMax[block]
	}
	for i := l.search(block * BlockPages); i < len(l.docs) && l.docs[i]/BlockPages == block; i++ {
		highest = max(highest, l.impacts[i])
	}
	return highest
}

// BlockList is the part of a list that lies in one block.
type BlockList struct {
	Pages uint64
	// Impacts starts with that of the first page. More may follow the last.
	Impacts []Impact
}

// Block returns the part of the list that lies in a block.
func (l *List) Block(block uint32) BlockList {
	if l.set != nil {
		return BlockList{l.set.Words()[block], l.impacts[l.before[block]:]}
	}
	var pages uint64
	first := l.search(block * BlockPages)
	for i := first; i < len(l.docs) && l.docs[i]/BlockPages == block; i++ {
		pages |= 1 << (l.docs[i] % BlockPages)
	}
	return BlockList{pages, l.impacts[first:]}
}

// Impact returns that of one of the pages, given as its bit.
func (b BlockList) Impact(page uint64) Impact { return b.Impacts[b.rank(page)] }

func (b BlockList) rank(page uint64) int { return bits.OnesCount64(b.Pages & (page - 1)) }

// bytes leaves out the impacts and the records of a form, which stay in their file.
func (l *List) bytes() int { return 4*len(l.docs) + (4+4+1)*len(l.picks) + (8+4+1)*len(l.before) }
