package part

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/bits-and-blooms/bitset"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	zapx "github.com/blevesearch/zapx/v17"

	"freshet/index/internal/analysis"
	"freshet/index/internal/wire"
)

// Reader reads a part's postings under the statistics that it shares with other parts.
type Reader struct {
	*Part
	Averages Averages
	Cache    *Cache
}

// Variant is a form that stands for a query's word in the pages of some languages.
type Variant struct {
	Form      string
	Languages analysis.Languages
}

// Postings is where a query's word occurs in a part.
type Postings struct {
	// All sums the lists of the variants. Typed is the list of the form that was typed.
	All, Typed *List
	Variants   []Variant
	lists      []*List
	languages  []analysis.Language
}

// Postings decodes the lists of a word's variants, or takes them from the cache.
func (r Reader) Postings(ctx context.Context, typed string, variants []Variant) (Postings, error) {
	p := Postings{All: emptyList, Typed: emptyList, Variants: variants, languages: r.Languages}
	name := make([]byte, 0, 256)
	p.lists = make([]*List, 0, len(variants))
	for _, v := range variants {
		if err := ctx.Err(); err != nil {
			return p, err
		}
		l, err := r.Form(v.Form)
		if err != nil {
			return p, err
		}
		if p.lists = append(p.lists, l); v.Form == typed {
			p.Typed = l
		}
		name = wire.AppendInt(append(append(name, v.Form...), 0), int(v.Languages&r.Spoken))
	}
	if len(variants) == 1 && r.Spoken&^variants[0].Languages == 0 {
		p.All = p.lists[0]
	} else if len(variants) > 0 {
		key := cacheKey{r.id, r.Averages, string(name)}
		if p.All, _ = r.Cache.get(key).(*List); p.All == nil {
			p.All = r.merge(&p)
			r.Cache.put(key, p.All, p.All.bytes())
		}
	}
	return p, nil
}

func (r Reader) merge(p *Postings) *List {
	s := r.sums.Get().(*sum)
	for v, l := range p.lists {
		for i, doc := range l.Docs {
			if p.Variants[v].Languages.Has(r.Languages[doc]) {
				s.add(doc, l.Frequencies[i])
			}
		}
	}
	defer r.sums.Put(s)
	return s.list()
}

// AppendPositions appends, in order, the positions of the word in a page.
func (p *Postings) AppendPositions(positions []int32, doc uint32) []int32 {
	start := len(positions)
	for v, l := range p.lists {
		if p.Variants[v].Languages.Has(p.languages[doc]) {
			before := len(positions)
			if positions = l.AppendPositions(positions, doc); before > start && len(positions) > before {
				positions = mergeTail(positions, start, before)
			}
		}
	}
	return positions
}

// mergeTail puts positions[start:] in order, given that it is so before middle and from there on.
func mergeTail(positions []int32, start, middle int) []int32 {
	end := len(positions)
	positions = append(positions, positions[middle:]...)
	for tail, to := positions[end:], end-1; len(tail) > 0; to-- {
		if last := len(tail) - 1; middle > start && positions[middle-1] > tail[last] {
			middle--
			positions[to] = positions[middle]
		} else {
			positions[to], tail = tail[last], tail[:last]
		}
	}
	return positions[:end]
}

// Form returns the list of one form, over all the scored fields.
func (r Reader) Form(form string) (*List, error) {
	key := cacheKey{r.id, r.Averages, form}
	if l, ok := r.Cache.get(key).(*List); ok {
		return l, nil
	}
	offset, ok, err := r.lexicon.Get([]byte(form))
	if !ok {
		return emptyList, err
	}
	docs, err := r.holders(form)
	if err != nil {
		return nil, err
	}
	l := &List{Docs: docs, Frequencies: make([]float32, len(docs)), offsets: make([]uint32, len(docs)+1)}
	entries := wire.Reader(r.positions[offset:])
	l.positions = r.positions[int(offset)-entries.Int() : offset]
	var e entry
	for i, doc := range docs {
		if !e.read(&entries) {
			l.Frequencies[i] = r.Frequency(Text, doc, int(e.counts[Text]))
		} else {
			for f := range numScored {
				l.Frequencies[i] += r.Frequency(f, doc, int(e.counts[f]))
			}
		}
		l.offsets[i+1] = l.offsets[i] + uint32(e.size)
	}
	l.index(len(r.Docs))
	r.Cache.put(key, l, l.bytes())
	return l, nil
}

// holders returns the pages that have a form in any scored field.
func (p *Part) holders(form string) ([]uint32, error) {
	var docs roaring.Bitmap
	for f := range numScored {
		list, err := p.postingsList(f, form)
		if err != nil {
			return nil, err
		}
		list.(*zapx.PostingsList).OrInto(&docs)
	}
	return docs.ToArray(), nil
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
