package segment

import (
	"context"
	"iter"
	"slices"
	"sync"

	"freshet/index/analysis"
	"freshet/index/query"
)

// Variant is a form that stands for a query's word in the pages of some languages.
type Variant struct {
	Form      string
	Languages analysis.Languages
	// Pages is nil unless it does so only in those, which write it with certain humps or accents.
	Pages []uint32
}

// countsIn reports whether the variant stands for the word in a page of some language.
func (v *Variant) countsIn(doc uint32, language analysis.Language) bool {
	if v.Pages == nil {
		return v.Languages.Has(language)
	}
	_, listed := slices.BinarySearch(v.Pages, doc)
	return listed
}

// Postings is where a query's word occurs in a segment.
type Postings struct {
	// All sums the lists of the variants. Exact is the list of the form that was typed.
	All, Exact *List
	Variants   []Variant
	lists      []*List
	reader     *Reader
	// byPage is nil unless there are many variants. It lists, for each page of All, those that the page holds.
	byPage func() pageVariants
	// partial says that some variant has Pages.
	partial bool
}

// Word is a word of a query, other than a prefix, on its way through the segments. It keeps its stems from one for the next.
type Word struct {
	query.Word
	stems     []analysis.Stem
	stemmedIn analysis.Languages
}

// Word returns the postings of a word.
func (r *Reader) Word(ctx context.Context, w *Word) (Postings, error) {
	switch {
	case w.Exact:
		return r.word(ctx, exactEntry, w.Form, func() ([]Variant, error) { return r.ExactVariant(w.Form) })
	case w.InSentence:
		return r.word(ctx, sentenceEntry, w.Spelling, func() ([]Variant, error) { return r.looseVariants(ctx, w) })
	case w.Loose:
		return r.word(ctx, looseEntry, w.Spelling, func() ([]Variant, error) { return r.looseVariants(ctx, w) })
	}
	return r.inflected(ctx, w)
}

// inflected returns the postings of a word as it was spelt, with all its inflections.
func (r *Reader) inflected(ctx context.Context, w *Word) (Postings, error) {
	return r.word(ctx, wordEntry, w.Spelling, func() ([]Variant, error) { return r.variants(w) })
}

func (r *Reader) word(ctx context.Context, kind entryKind, spelling string, variantsOf func() ([]Variant, error)) (Postings, error) {
	return r.cached(cacheKey{part: r.id, kind: kind, forms: spelling}, func() (Postings, error) {
		variants, err := variantsOf()
		if err != nil {
			return Postings{}, err
		}
		return r.Postings(ctx, analysis.Fold(spelling), variants)
	})
}

func (r *Reader) cached(key cacheKey, find func() (Postings, error)) (Postings, error) {
	if p, ok := r.cache.get(key).(Postings); ok {
		p.reader = r
		return p, nil
	}
	p, err := find()
	if err == nil { // also if no page has it, since one search may ask several times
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
		if n += perVariant + l.bytes(); p.byPage != nil {
			n += 8 * l.Len()
		}
	}
	return n
}

// Postings finds the lists of a word's variants, and sums them.
func (r *Reader) Postings(ctx context.Context, exact string, variants []Variant) (Postings, error) {
	p := Postings{All: emptyList, Exact: emptyList, Variants: variants, lists: make([]*List, 0, len(variants)), reader: r}
	for _, v := range variants {
		if err := ctx.Err(); err != nil {
			return p, err
		}
		l, err := r.Form(v.Form)
		if err != nil {
			return p, err
		}
		if v.Pages != nil {
			buf := r.scratch.Get().(*scratch)
			l, p.partial = l.only(v.Pages, buf), true
			r.scratch.Put(buf)
		}
		if p.lists = append(p.lists, l); v.Form == exact {
			p.Exact = l
		}
	}
	if len(variants) == 1 && r.Languages&^variants[0].Languages == 0 {
		p.All = p.lists[0]
	} else if len(variants) > 0 {
		p.All = p.sharedSum()
	}
	if len(variants) > manyVariants {
		all, lists := p.All, p.lists
		p.byPage = sync.OnceValue(func() pageVariants { return newPageVariants(all, lists) })
	}
	return p, nil
}

// manyVariants is the number from which it is quicker to index a word's variants by page than to try each in each page.
// A word such as "get" is a part of thousands of identifiers.
const manyVariants = 128

// pageVariants holds the variants of the page at index i of a list from starts[i] up to starts[i+1].
type pageVariants struct{ starts, variants []uint32 }

func newPageVariants(all *List, lists []*List) pageVariants {
	each := func(visit func(at, variant int)) {
		for v, l := range lists {
			for _, doc := range l.all {
				if at, ok := all.find(doc); ok {
					visit(at, v)
				}
			}
		}
	}
	starts := make([]uint32, all.Len()+2)
	each(func(at, _ int) { starts[at+2]++ })
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	variants := make([]uint32, starts[len(starts)-1])
	each(func(at, v int) { variants[starts[at+1]], starts[at+1] = uint32(v), starts[at+1]+1 })
	return pageVariants{starts, variants}
}

// Numerous reports whether VariantsIn depends on the page, and not just on its language.
func (p *Postings) Numerous() bool { return p.byPage != nil || p.partial }

// VariantsIn yields the indexes of the variants that count in a page. The page may lack some of them.
func (p *Postings) VariantsIn(doc uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		language := p.reader.AnalyzedAs[doc]
		if p.byPage == nil {
			for v := range p.Variants {
				if p.Variants[v].countsIn(doc, language) && !yield(v) {
					return
				}
			}
		} else if at, ok := p.All.find(doc); ok {
			index := p.byPage()
			for _, v := range index.variants[index.starts[at]:index.starts[at+1]] {
				if p.Variants[v].Languages.Has(language) && !yield(int(v)) {
					return
				}
			}
		}
	}
}
