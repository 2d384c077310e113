package part

import (
	"math/bits"
	"slices"

	"github.com/bits-and-blooms/bitset"
)

// List is decoded postings: the pages that hold a word, in order, with its BM25F frequency in each.
type List struct {
	Docs        []uint32
	Frequencies []float32

	// A list that holds many of the pages also has them as a set, with the number of
	// pages before each of the set's words. That finds a page without a search.
	set    *bitset.BitSet
	before []uint32

	// Only the list of a single form has positions.
	positions []byte
	offsets   []uint32
}

var emptyList = &List{}

// index gives the list its set, if that takes no more room than the list, in a part of so many pages.
func (l *List) index(pages int) {
	if len(l.Docs)*64 < pages {
		return
	}
	set := l.Set(pages)
	l.set, l.before = set, make([]uint32, len(set.Words()))
	n := 0
	for w, word := range set.Words() {
		l.before[w] = uint32(n)
		n += bits.OnesCount64(word)
	}
}

// Find returns where a page is in the list.
func (l *List) Find(doc uint32) (i int, ok bool) {
	if l.set == nil {
		return slices.BinarySearch(l.Docs, doc)
	}
	word, bit := l.set.Words()[doc/64], uint64(1)<<(doc%64)
	return int(l.before[doc/64]) + bits.OnesCount64(word&(bit-1)), word&bit != 0
}

// Frequency returns the word's frequency in a page, which is 0 if the page lacks it.
func (l *List) Frequency(doc uint32) float32 {
	if i, ok := l.Find(doc); ok {
		return l.Frequencies[i]
	}
	return 0
}

// Set returns the list's pages in a part of so many. The caller must not change it.
func (l *List) Set(pages int) *bitset.BitSet {
	if l.set != nil {
		return l.set
	}
	set := bitset.New(uint(pages))
	words := set.Words()
	for _, doc := range l.Docs {
		words[doc/64] |= 1 << (doc % 64)
	}
	return set
}

// Within appends the places in the list of the pages that are in a set.
func (l *List) Within(set *bitset.BitSet, places []uint32) []uint32 {
	wanted := set.Words()
	places = slices.Grow(places, len(l.Docs))
	if l.set == nil {
		for i, doc := range l.Docs {
			if wanted[doc/64]&(1<<(doc%64)) != 0 {
				places = append(places, uint32(i))
			}
		}
		return places
	}
	for w, word := range l.set.Words() {
		for both := word & wanted[w]; both != 0; both &= both - 1 {
			places = append(places, l.before[w]+uint32(bits.OnesCount64(word&(both&-both-1))))
		}
	}
	return places
}

// WrittenIn reports whether a page of a set has the form in its own title or text, and not just in links to it.
func (l *List) WrittenIn(set *bitset.BitSet) bool {
	for i, doc := range l.Docs {
		if l.offsets[i] < l.offsets[i+1] && set.Test(uint(doc)) {
			return true
		}
	}
	return false
}

// AppendPositions appends the positions of a form in a page's title and text.
func (l *List) AppendPositions(positions []int32, doc uint32) []int32 {
	i, ok := l.Find(doc)
	if !ok {
		return positions
	}
	return appendPositions(positions, l.positions[l.offsets[i]:l.offsets[i+1]])
}

// appendPositions is the inner loop of phrases and proximity. It reads the varints without a branch,
// since gaps of one byte and of two come in no order that a processor could guess.
func appendPositions(positions []int32, gaps []byte) []int32 {
	n := len(positions)
	positions = slices.Grow(positions, len(gaps))[:n+len(gaps)]
	var position, shift int32
	for _, b := range gaps {
		more := int32(b >> 7)
		position += int32(b&0x7f) << (shift & 31)
		positions[n] = position
		n, shift = n+1-int(more), (shift+7)*more
	}
	return positions[:n]
}

func (l *List) bytes() int {
	return 4*(len(l.Docs)+len(l.Frequencies)+len(l.offsets)) + 12*len(l.before)
}

// sum adds up frequencies by page, to make one list of several.
type sum struct {
	set         *bitset.BitSet
	frequencies []float32
}

func (s *sum) add(doc uint32, frequency float32) {
	s.set.Words()[doc/64] |= 1 << (doc % 64)
	s.frequencies[doc] += frequency
}

// list returns the sum and starts a new one.
func (s *sum) list() *List {
	words, n := s.set.Words(), int(s.set.Count())
	l := &List{Docs: make([]uint32, 0, n), Frequencies: make([]float32, 0, n)}
	for w, word := range words {
		for ; word != 0; word &= word - 1 {
			doc := uint32(w*64 + bits.TrailingZeros64(word))
			l.Docs, l.Frequencies = append(l.Docs, doc), append(l.Frequencies, s.frequencies[doc])
			s.frequencies[doc] = 0
		}
	}
	s.set.ClearAll()
	l.index(len(s.frequencies))
	return l
}
