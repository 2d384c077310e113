package segment

import (
	"math/bits"

	"freshet/index/analysis"
	"freshet/index/internal/wire"
)

// summand is a dense list, with those of its pages in which it counts.
type summand struct {
	*List
	pages []uint64
}

// sharedSum is sum, cached for the word's other inflections if it is long.
func (p *Postings) sharedSum() *List {
	const leastPages = 512
	r, pages := p.reader, 0
	for _, l := range p.lists {
		pages += l.Len()
	}
	if pages < leastPages {
		return p.sum()
	}
	name := make([]byte, 0, 256)
	for _, v := range p.Variants {
		name = appendDocs(wire.AppendInt(append(append(name, v.Form...), 0), int(v.Languages&r.Languages)), v.Pages)
	}
	key := cacheKey{part: r.id, kind: sumEntry, forms: string(name)}
	sum, ok := r.cache.get(key).(*List)
	if !ok {
		sum = p.sum()
		r.cache.put(key, sum, sum.bytes()+sum.Len())
	}
	return sum
}

// sum adds up the lists of the variants. It is most of the first search for a common word.
func (p *Postings) sum() *List {
	r := p.reader
	buf := r.scratch.Get().(*scratch)
	var dense []summand
	for v, l := range p.lists {
		if wanted := p.Variants[v].Languages; l.set == nil {
			buf.addSparse(l, wanted, r.AnalyzedAs)
		} else {
			dense = append(dense, summand{l, r.inLanguages(l.set.Words(), wanted, buf, len(dense))})
		}
	}
	impacts := buf.impacts[:0] // it has room for every page
	for block, sparse := range buf.set.Words() {
		if len(dense) > 0 || sparse != 0 {
			impacts = buf.appendBlock(impacts, dense, block)
		}
	}
	l := &List{impacts: append([]Impact(nil), impacts...)}
	l.setPages(buf.set)
	r.scratch.Put(buf)
	return l
}

// inLanguages returns those of some pages that are in some languages. It may use the i-th of the scratch's masks.
func (s *Segment) inLanguages(pages []uint64, wanted analysis.Languages, buf *scratch, i int) []uint64 {
	if s.Languages&^wanted == 0 {
		return pages
	}
	for len(buf.masks) <= i {
		buf.masks = append(buf.masks, nil)
	}
	some := append(buf.masks[i][:0], pages...)
	for block := range some {
		for language := range (s.Blocks[block].Languages &^ wanted).All() {
			some[block] &^= s.InLanguage[language].Words()[block]
		}
	}
	buf.masks[i] = some
	return some
}

// addSparse takes in the pages of a list that are in some languages.
func (s *scratch) addSparse(l *List, wanted analysis.Languages, languages []analysis.Language) {
	words := s.set.Words()
	for i, doc := range l.docs {
		if wanted.Has(languages[doc]) {
			words[doc/BlockPages] |= 1 << (doc % BlockPages)
			s.sums[doc/BlockPages][doc%BlockPages] += ceilings[l.impacts[i]]
		}
	}
}

// appendBlock adds some dense lists to one block of the scratch set, and appends the summed impacts of its pages.
func (s *scratch) appendBlock(impacts []Impact, dense []summand, block int) []Impact {
	sparse := s.set.Words()[block]
	all, several := sparse, sparse
	for _, d := range dense {
		all, several = all|d.pages[block], several|all&d.pages[block]
	}
	s.set.Words()[block] = all
	start := len(impacts)
	impacts = impacts[:start+bits.OnesCount64(all)]
	summed, sums := BlockList{all, impacts[start:]}, &s.sums[block]
	for _, d := range dense {
		pages := d.pages[block]
		if pages == 0 {
			continue
		}
		// Most pages have just one variant, and keep its impact.
		own := d.Block(uint32(block))
		if pages == all && pages == own.Pages {
			copy(summed.Impacts, own.Impacts)
		} else {
			for rest := pages &^ several; rest != 0; rest &= rest - 1 {
				summed.Impacts[summed.rank(rest&-rest)] = own.Impact(rest & -rest)
			}
		}
		for rest := pages & several; rest != 0; rest &= rest - 1 {
			sums[bits.TrailingZeros64(rest)%BlockPages] += ceilings[own.Impact(rest&-rest)]
		}
	}
	for rest := several; rest != 0; rest &= rest - 1 {
		sum := &sums[bits.TrailingZeros64(rest)%BlockPages]
		summed.Impacts[summed.rank(rest&-rest)], *sum = impactOf(*sum), 0
	}
	return impacts
}
