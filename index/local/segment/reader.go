package segment

import (
	"github.com/bits-and-blooms/bitset"
	segapi "github.com/blevesearch/scorch_segment_api/v2"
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
	lexicon, stems *vellum.Reader
	set            *bitset.BitSet
	sums           []float32
	docs           [256]uint32
}

func (s *Segment) newScratch() *scratch {
	buf := &scratch{set: s.NewSet(), sums: make([]float32, s.Len())}
	buf.lexicon, _ = s.lexicon.Reader() // neither can fail
	buf.stems, _ = s.stems.Keys.Reader()
	return buf
}

// Form returns the list of one form, over all the scored fields.
func (r *Reader) Form(form string) (*List, error) {
	key := cacheKey{part: r.id, kind: formEntry, forms: form}
	if l, ok := r.cache.get(key).(*List); ok {
		return l, nil
	}
	s := r.scratch.Get().(*scratch) // after an error or a panic it may be dirty, so it is not put back
	entry, ok, err := s.lexicon.Get([]byte(form))
	if !ok {
		r.scratch.Put(s)
		return emptyList, err
	}
	l, fields := readForm(r.positions, entry)
	for f := range document.NumScored {
		if fields&(1<<f) == 0 {
			continue
		}
		if err := r.addPostings(s, f, form); err != nil {
			return nil, err
		}
	}
	if fields != 0 { // a form that lists its own pages is quicker to read again than to cache
		l.setPages(s.set)
		r.cache.put(key, l, l.bytes())
	}
	r.scratch.Put(s)
	return l, nil
}

// addPostings adds to the scratch set the pages that have a term in a field.
func (s *Segment) addPostings(buf *scratch, f document.Field, term string) error {
	return s.eachPosting(buf, f, term, func(docs []uint32) { include(buf.set, docs) })
}

// eachPosting visits the pages that have a term in a field, some at a time.
func (s *Segment) eachPosting(buf *scratch, f document.Field, term string, visit func(docs []uint32)) error {
	list, err := s.postingsList(f, term)
	if err != nil {
		return err
	}
	postings := list.Iterator(false, false, false, nil).(segapi.OptimizablePostingsIterator)
	if doc, alone := postings.DocNum1Hit(); alone {
		visit(append(buf.docs[:0], uint32(doc)))
	} else if bitmap := postings.ActualBitmap(); bitmap != nil {
		docs := bitmap.ManyIterator()
		for n := docs.NextMany(buf.docs[:]); n > 0; n = docs.NextMany(buf.docs[:]) {
			visit(buf.docs[:n])
		}
	}
	return nil
}

func (s *Segment) postingsList(f document.Field, term string) (segapi.PostingsList, error) {
	dictionary, err := s.zap.Dictionary(f.String())
	if err != nil {
		return nil, err
	}
	return dictionary.PostingsList([]byte(term), nil, nil)
}

// Visit calls visit for each page that has a term in a field, in order.
func (s *Segment) Visit(f document.Field, term string, visit func(doc uint32, count int)) error {
	list, err := s.postingsList(f, term)
	if err != nil {
		return err
	}
	for postings := list.Iterator(true, false, false, nil); ; {
		posting, err := postings.Next()
		if posting == nil || err != nil {
			return err
		}
		visit(uint32(posting.Number()), int(posting.Frequency()))
	}
}

// InTitle returns the pages whose titles hold one of a word's variants.
func (s *Segment) InTitle(variants []Variant) (*bitset.BitSet, error) {
	set := s.NewSet()
	for _, v := range variants {
		err := s.Visit(document.Title, v.Form, func(doc uint32, _ int) {
			if v.Languages.Has(s.AnalyzedAs[doc]) {
				set.Set(uint(doc))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return set, nil
}
