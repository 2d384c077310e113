package segment

import (
	"context"
	"math/bits"

	"freshet/index/analysis"
	"freshet/index/internal/wire"
)

// Variant is a form that stands for a query's word in the pages of some languages.
type Variant struct {
	Form      string
	Languages analysis.Languages
}

// Postings is where a query's word occurs in a segment.
type Postings struct {
	// All sums the lists of the variants. Exact is the list of the form that was typed.
	All, Exact *List
	Variants   []Variant
	lists      []*List
	reader     *Reader
}

// Word returns the postings of a word as it was spelt, with all its inflections.
func (r *Reader) Word(ctx context.Context, spelling string) (Postings, error) {
	key := cacheKey{r.id, wordEntry, spelling}
	if p, ok := r.cache.get(key).(Postings); ok {
		p.reader = r
		return p, nil
	}
	variants, err := r.variants(spelling)
	if err != nil {
		return Postings{}, err
	}
	p, err := r.Postings(ctx, analysis.Fold(spelling), variants)
	if err == nil && len(variants) > 0 {
		kept := p
		kept.reader = nil // its averages may be out of date at the next search
		r.cache.put(key, kept, p.bytes())
	}
	return p, err
}

// bytes includes the variants' lists, since the postings keep them alive after the cache has dropped them.
func (p *Postings) bytes() int {
	const perVariant = 200 // it, its form and its List
	n := p.All.bytes() + p.All.Len()
	for _, l := range p.lists {
		n += perVariant + l.bytes()
	}
	return n
}

// Postings finds the lists of a word's variants, and sums them.
func (r *Reader) Postings(ctx context.Context, exact string, variants []Variant) (Postings, error) {
	p := Postings{All: emptyList, Exact: emptyList, Variants: variants, lists: make([]*List, 0, len(variants)), reader: r}
	name := make([]byte, 0, 256)
	for _, v := range variants {
		if err := ctx.Err(); err != nil {
			return p, err
		}
		l, err := r.Form(v.Form)
		if err != nil {
			return p, err
		}
		if p.lists = append(p.lists, l); v.Form == exact {
			p.Exact = l
		}
		name = wire.AppendInt(append(append(name, v.Form...), 0), int(v.Languages&r.Languages))
	}
	if len(variants) == 1 && r.Languages&^variants[0].Languages == 0 {
		p.All = p.lists[0]
	} else if len(variants) > 0 {
		key := cacheKey{r.id, sumEntry, string(name)}
		if p.All, _ = r.cache.get(key).(*List); p.All == nil {
			p.All = p.sum()
			r.cache.put(key, p.All, p.All.bytes()+p.All.Len())
		}
	}
	return p, nil
}

func (p *Postings) sum() *List {
	s := p.reader.scratch.Get().(*scratch)
	for v, l := range p.lists {
		s.add(l, p.Variants[v].Languages, p.reader.AnalyzedAs)
	}
	impacts, sums := make([]Impact, 0, s.set.Count()), s.sums
	for doc := range Members(s.set) {
		impacts, sums[doc] = append(impacts, impactOf(sums[doc])), 0
	}
	l := &List{impacts: impacts}
	l.setPages(s.set)
	p.reader.scratch.Put(s)
	return l
}

// add takes in the pages of a list that are in some languages.
func (s *scratch) add(l *List, wanted analysis.Languages, languages []analysis.Language) {
	words, sums, impacts := s.set.Words(), s.sums, l.impacts
	for i, doc := range l.docs {
		if wanted.Has(languages[doc]) {
			words[doc/BlockPages] |= 1 << (doc % BlockPages)
			sums[doc] += ceilings[impacts[i]]
		}
	}
	for block, i := range l.before {
		var taken uint64
		for rest := l.set.Words()[block]; rest != 0; rest, i = rest&(rest-1), i+1 {
			if doc := block*BlockPages + bits.TrailingZeros64(rest); wanted.Has(languages[doc]) {
				taken |= rest & -rest
				sums[doc] += ceilings[impacts[i]]
			}
		}
		words[block] |= taken
	}
}
