package segment

import (
	"context"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/engine"
)

const (
	// maxCommonest is how many of a prefix's forms are remembered, to choose completions from.
	maxCommonest = 3000
	// maxScored is how many of them add to a score. Each is looked for in every page that is scored.
	maxScored = 64
)

// Prefix is what a segment holds of the forms that begin with some letters. It is shared and never changed.
type Prefix struct {
	// Commonest has the forms with the most pages first. A page that has one in its title counts twice.
	Commonest []engine.Count
	// Pages holds the pages that have any of the forms, if there are more than Scored returns. Otherwise it is nil.
	Pages *bitset.BitSet
}

// Prefix reads all the forms that begin with some letters. For one letter they are many thousands, so the answer is cached.
func (r *Reader) Prefix(ctx context.Context, prefix string) (*Prefix, error) {
	all, err := r.wholePrefix(ctx, prefix)
	if err != nil || r.permitted == nil {
		return all, err
	}
	return r.permittedPrefix(ctx, prefix, all)
}

func (r *Reader) wholePrefix(ctx context.Context, prefix string) (*Prefix, error) {
	key := cacheKey{part: r.id, kind: prefixEntry, forms: prefix}
	if p, ok := r.cache.get(key).(*Prefix); ok {
		return p, nil
	}
	var forms []engine.Count
	var entries []uint64
	err := scan(r.lexicon, prefix, func(rest []byte, entry uint64) bool {
		forms, entries = append(forms, engine.Count{Value: prefix + string(rest), Pages: pagesOfForm(r.positions, entry)}), append(entries, entry)
		return true
	})
	if err != nil {
		return nil, err
	}
	p, size := &Prefix{}, 0
	if len(forms) > maxScored {
		if p.Pages, err = r.pagesOf(ctx, forms, entries); err != nil {
			return nil, err
		}
		size = p.Pages.BinaryStorageSize()
	}
	err = r.Vocabulary(document.Title, prefix, nil, func(form string, pages int) bool {
		if i, ok := slices.BinarySearchFunc(forms, form, func(f engine.Count, form string) int { return strings.Compare(f.Value, form) }); ok {
			forms[i].Pages += pages
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(forms, engine.CompareCounts)
	p.Commonest = slices.Clone(forms[:min(len(forms), maxCommonest)])
	r.cache.put(key, p, size+p.bytes())
	return p, nil
}

// bytes leaves out Pages.
func (p *Prefix) bytes() (size int) {
	for _, f := range p.Commonest {
		const perForm = 32
		size += perForm + len(f.Value)
	}
	return size
}

// pagesOf returns the pages that have any of some forms, given their entries in the lexicon. It caches no list of theirs.
func (r *Reader) pagesOf(ctx context.Context, forms []engine.Count, entries []uint64) (*bitset.BitSet, error) {
	union := &scratch{set: r.NewSet()}
	for i, entry := range entries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		l, fields := readForm(r.positions, entry)
		include(union.set, l.docs)
		for f := range document.NumScored {
			if fields&(1<<f) == 0 {
				continue
			}
			if err := r.addPostings(union, f, forms[i].Value); err != nil {
				return nil, err
			}
		}
	}
	return union.set, nil
}

// Scored returns the forms that add to a score.
func (p *Prefix) Scored() []Variant {
	variants := make([]Variant, min(len(p.Commonest), maxScored))
	for i := range variants {
		variants[i] = Variant{p.Commonest[i].Value, analysis.AllLanguages}
	}
	return variants
}

// PrefixInTitle returns the pages whose titles hold a form that begins with some letters.
func (s *Segment) PrefixInTitle(prefix string) (*bitset.BitSet, error) {
	var variants []Variant
	err := s.Vocabulary(document.Title, prefix, nil, func(form string, _ int) bool {
		variants = append(variants, Variant{form, analysis.AllLanguages})
		return true
	})
	if err != nil {
		return nil, err
	}
	return s.InTitle(variants)
}
