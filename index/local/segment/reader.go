package segment

import (
	"github.com/bits-and-blooms/bitset"
	"github.com/blevesearch/vellum"

	"freshet/index/internal/document"
	"freshet/index/score"
)

// Reader reads a segment's postings under the statistics that it shares with other segments.
type Reader struct {
	*Segment
	Averages score.Averages
	cache    *Cache
	// permitted is nil unless some pages are deleted or hidden.
	permitted *permitted
}

// NewReader returns a reader that keeps its lists in a cache.
func NewReader(s *Segment, averages score.Averages, cache *Cache) *Reader {
	return &Reader{Segment: s, Averages: averages, cache: cache, permitted: s.live}
}

// scratch is room for looking up a word and making its list. Its set and its sums are all zero between uses.
type scratch struct {
	zapReader
	stems   *vellum.Reader
	set     *bitset.BitSet
	sums    [][BlockPages]float32
	impacts []Impact
	masks   [][]uint64
}

func (s *Segment) newScratch() *scratch {
	buf := &scratch{zapReader: zapReader{zap: s.zap}, set: s.NewSet(), sums: make([][BlockPages]float32, len(s.Blocks)), impacts: make([]Impact, s.Len())}
	buf.stems, _ = s.stems.Keys.Reader() // it cannot fail
	return buf
}

// maxUncached is the number of pages up to which a form's list is not worth its place in the cache.
const maxUncached = 32

// Form returns the list of one form, over all the scored fields.
func (r *Reader) Form(form string) (*List, error) {
	key := cacheKey{part: r.id, kind: formEntry, forms: form}
	if l, ok := r.cache.get(key).(*List); ok {
		return l, nil
	}
	buf := r.scratch.Get().(*scratch) // after an error or a panic it may be dirty, so it is not put back
	docs, err := buf.lookUp(document.Text, form)
	if docs.len == 0 {
		r.scratch.Put(buf)
		return emptyList, err
	}
	entry, err := r.directory.find(form)
	if err != nil {
		return nil, err
	}
	l := readEntry(r.positions[entry:], docs.len)
	if docs.len > maxUncached && isDense(docs.len, r.Len()) {
		docs.fill(buf.set)
		l.setPages(buf.set)
	} else {
		l.docs = docs.all()
	}
	if docs.len > maxUncached {
		r.cache.put(key, l, l.bytes())
	}
	r.scratch.Put(buf)
	return l, nil
}

// InTitle returns the pages whose titles hold one of a word's variants.
func (s *Segment) InTitle(variants []Variant) (*bitset.BitSet, error) {
	set, buf := s.NewSet(), s.scratch.Get().(*scratch)
	defer s.scratch.Put(buf)
	for _, v := range variants {
		docs, err := buf.lookUp(document.Title, v.Form)
		if err != nil {
			return nil, err
		}
		for _, doc := range docs.all() {
			if v.countsIn(doc, s.AnalyzedAs[doc]) {
				set.Set(uint(doc))
			}
		}
	}
	return set, nil
}
