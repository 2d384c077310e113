package segment

import (
	"strings"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/analysis"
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
	p := r.visitors.Get(hidden, func() *permitted { return r.permit(hidden.Key, r.notHidden(hidden)) })
	limited := *r
	if live, _ := r.Size(); p.count < live {
		limited.permitted = p
	}
	return &limited
}

// notHidden looks at single pages only on the sites that have a rule for some folder.
func (s *Segment) notHidden(hidden *rights.Hidden) *bitset.BitSet {
	pages, ruled := s.NewSet(), map[string]bool{}
	s.SelectKinds(pages, func(kind *Kind) bool { return !hidden.Sources[kind.Source] })
	for folder := range hidden.Folders {
		ruled[folder[:strings.IndexByte(folder, '/')+1]] = true
	}
	for i := 0; i < len(s.Sites) && len(ruled) > 0; i++ {
		site, root := s.Sites[i], ""
		for folder := range rights.Places(s.URL(site.Start)) {
			root = folder
		}
		for doc := site.Start; doc < site.End && ruled[root]; doc++ {
			pages.SetTo(uint(doc), !hidden.Has(s.URL(doc), s.Kind(doc).Source))
		}
	}
	pages.InPlaceIntersection(s.Live)
	return pages
}

func (s *Segment) permit(key rights.Key, pages *bitset.BitSet) *permitted {
	p := &permitted{key: key, pages: pages, count: int(pages.Count())}
	for language := range s.Languages.All() {
		if pages.IntersectionCardinality(s.InLanguage[language]) > 0 {
			p.languages |= language.Set()
		}
	}
	return p
}

// hides reports whether some live pages are hidden.
func (r *Reader) hides() bool { return r.permitted != r.live }

// counted returns the pages that count in the statistics.
func (r *Reader) counted() *bitset.BitSet {
	if r.permitted == nil {
		return r.Live
	}
	return r.permitted.pages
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

// keep drops, in place, the pages that are not permitted.
func (p *permitted) keep(docs []uint32) []uint32 {
	words, n := p.pages.Words(), 0
	for _, doc := range docs {
		docs[n] = doc
		n += int(words[doc/BlockPages] >> (doc % BlockPages) & 1)
	}
	return docs[:n]
}
