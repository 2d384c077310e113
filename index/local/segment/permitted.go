package segment

import (
	"cmp"
	"context"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/internal/rights"
)

// permitted is the pages of a segment that count in its statistics: the live ones that a visitor may see, though some may have been removed since.
type permitted struct {
	key       rights.Key
	pages     *bitset.BitSet
	count     int
	languages analysis.Languages
}

// Without returns a reader whose counts and vocabulary leave out the hidden pages. Its lists still have them.
func (r *Reader) Without(hidden *rights.Hidden) *Reader {
	key := cacheKey{part: r.id, kind: permittedEntry, hidden: hidden.Key}
	p, ok := r.cache.get(key).(*permitted)
	if !ok {
		p = r.permit(hidden.Key, func(doc int) bool { return !hidden.Has(r.URL(doc), r.Kind(doc).Source) })
		r.cache.put(key, p, p.pages.BinaryStorageSize())
	}
	limited := *r
	if p.count < r.Len() {
		limited.permitted = p
	}
	return &limited
}

func (s *Segment) permit(key rights.Key, mayBeSeen func(doc int) bool) *permitted {
	p := &permitted{key: key, pages: s.NewSet()}
	for doc := range Members(s.Live) {
		if mayBeSeen(int(doc)) {
			p.pages.Set(uint(doc))
			p.count, p.languages = p.count+1, p.languages|s.AnalyzedAs[doc].Set()
		}
	}
	return p
}

// Permitted returns those of some pages that are not hidden. The caller must not change the set.
func (r *Reader) Permitted(pages *bitset.BitSet) *bitset.BitSet {
	if r.permitted == nil {
		return pages
	}
	return pages.Intersection(r.permitted.pages)
}

// Size returns the number of pages that are not hidden, and their languages.
func (r *Reader) Size() (pages int, languages analysis.Languages) {
	if r.permitted == nil {
		return r.Len(), r.Languages
	}
	return r.permitted.count, r.permitted.languages
}

// DocFreq returns how many pages of a list are not hidden.
func (r *Reader) DocFreq(l *List) int {
	switch {
	case r.permitted == nil:
		return l.Len()
	case l.set != nil:
		return int(l.set.IntersectionCardinality(r.permitted.pages))
	}
	return r.permitted.among(l.docs)
}

func (p *permitted) among(docs []uint32) (n int) {
	words := p.pages.Words()
	for _, doc := range docs {
		n += int(words[doc/BlockPages] >> (doc % BlockPages) & 1)
	}
	return n
}

// FieldDocFreq returns how many pages that are not hidden have a term in a field, given how many have it in all.
func (r *Reader) FieldDocFreq(f document.Field, term string, all int) (n int, err error) {
	if r.permitted == nil {
		return all, nil
	}
	buf := r.scratch.Get().(*scratch)
	defer r.scratch.Put(buf)
	docs, err := buf.lookUp(f, term)
	return r.permitted.among(docs.all()), err
}

// permittedPrefix counts the commonest forms of a prefix again, without the hidden pages.
func (r *Reader) permittedPrefix(ctx context.Context, prefix string, all *Prefix) (*Prefix, error) {
	key := cacheKey{part: r.id, kind: permittedPrefixEntry, forms: prefix, hidden: r.permitted.key}
	if p, ok := r.cache.get(key).(*Prefix); ok {
		return p, nil
	}
	p := &Prefix{Pages: all.Pages}
	for _, form := range all.Commonest {
		list, err := r.Form(form.Value)
		if err != nil {
			return nil, err
		}
		pages, inTitles := r.DocFreq(list), form.Pages-list.Len()
		if pages > 0 && inTitles > 0 {
			if inTitles, err = r.FieldDocFreq(document.Title, form.Value, inTitles); err != nil {
				return nil, err
			}
		}
		if pages > 0 {
			p.Commonest = append(p.Commonest, engine.Count{Value: form.Value, Pages: pages + inTitles})
		}
	}
	slices.SortFunc(p.Commonest, engine.CompareCounts)
	r.cache.put(key, p, p.bytes())
	return p, ctx.Err()
}

// permittedCompletions is Completions for the pages that are not hidden. Only the forms that may be quoted from them are
// counted, or else the limit would tell a visitor whether a hidden page has a word.
func (r *Reader) permittedCompletions(prefix string, limit int) (variants []Variant, counted int, err error) {
	var unread error
	err = r.eachForm(prefix, func(form string) bool {
		var list *List
		if list, unread = r.Form(form); unread == nil && list.Intersects(r.permitted.pages) {
			if variants = append(variants, everywhere(form)); list.QuotableIn(r.permitted.pages) {
				counted++
			}
		}
		return unread == nil && counted < limit
	})
	return variants, counted, cmp.Or(err, unread)
}
