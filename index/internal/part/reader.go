package part

import (
	"github.com/bits-and-blooms/bitset"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum"
)

// Reader reads a part's postings under the statistics that it shares with other parts.
type Reader struct {
	*Part
	norms
	cache *Cache
}

// NewReader returns a reader that keeps its lists in a cache.
func NewReader(p *Part, averages Averages, cache *Cache) *Reader {
	return &Reader{p, norms{p.Lengths, averages}, cache}
}

// scratch is room for looking up a word and making its list. Its set and its sums are all zero between uses.
type scratch struct {
	lexicon, stems *vellum.Reader
	set            *bitset.BitSet
	sums           []float32
	docs           [256]uint32
}

func (p *Part) newScratch() *scratch {
	s := &scratch{set: p.NewSet(), sums: make([]float32, len(p.Docs))}
	s.lexicon, _ = p.lexicon.Reader() // neither can fail
	s.stems, _ = p.stems.Reader()
	return s
}

// Form returns the list of one form, over all the scored fields.
func (r *Reader) Form(form string) (*List, error) {
	key := cacheKey{r.id, formEntry, form}
	if l, ok := r.cache.get(key).(*List); ok {
		return l, nil
	}
	s := r.scratch.Get().(*scratch) // after an error or a panic it is dropped, being unclean
	entry, ok, err := s.lexicon.Get([]byte(form))
	if !ok {
		r.scratch.Put(s)
		return emptyList, err
	}
	l, fields := readForm(r.positions, entry)
	for f := range numScored {
		if fields&(1<<f) == 0 {
			continue
		}
		if err := r.includeHolders(s, f, form); err != nil {
			return nil, err
		}
	}
	if fields != 0 { // the others are read sooner than they are cached
		l.takePages(s.set)
		r.cache.put(key, l, l.bytes())
	}
	r.scratch.Put(s)
	return l, nil
}

// includeHolders adds to the scratch set the pages that have a term in a field.
func (p *Part) includeHolders(s *scratch, f Field, term string) error {
	list, err := p.postingsList(f, term)
	if err != nil {
		return err
	}
	postings := list.Iterator(false, false, false, nil).(segment.OptimizablePostingsIterator)
	if doc, alone := postings.DocNum1Hit(); alone {
		s.set.Set(uint(doc))
	} else if bitmap := postings.ActualBitmap(); bitmap != nil {
		docs := bitmap.ManyIterator()
		for n := docs.NextMany(s.docs[:]); n > 0; n = docs.NextMany(s.docs[:]) {
			include(s.set, s.docs[:n])
		}
	}
	return nil
}

func (p *Part) postingsList(f Field, term string) (segment.PostingsList, error) {
	dictionary, err := p.segment.Dictionary(f.String())
	if err != nil {
		return nil, err
	}
	return dictionary.PostingsList([]byte(term), nil, nil)
}

// Visit calls visit for each page that has a term in a field, in order.
func (p *Part) Visit(f Field, term string, visit func(doc uint32, count int)) error {
	list, err := p.postingsList(f, term)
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
func (p *Part) InTitle(variants []Variant) (*bitset.BitSet, error) {
	set := p.NewSet()
	for _, v := range variants {
		err := p.Visit(Title, v.Form, func(doc uint32, _ int) {
			if v.Languages.Has(p.Languages[doc]) {
				set.Set(uint(doc))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return set, nil
}
