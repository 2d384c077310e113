package segment

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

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
	p, size := &Prefix{Pages: r.NewSet()}, 0
	buf := r.scratch.Get().(*scratch)
	defer r.scratch.Put(buf)
	err := buf.eachTerm(document.Text, prefix, nil, func(form string, docs pageList) bool {
		forms = append(forms, engine.Count{Value: form, Pages: docs.len})
		include(p.Pages, docs.all())
		return ctx.Err() == nil
	})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	if len(forms) > maxScored {
		size = p.Pages.BinaryStorageSize()
	} else {
		p.Pages = nil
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

// Scored returns the forms that add to a score.
func (p *Prefix) Scored() []Variant {
	variants := make([]Variant, min(len(p.Commonest), maxScored))
	for i := range variants {
		variants[i] = everywhere(p.Commonest[i].Value)
	}
	return variants
}

// PrefixInTitle returns the pages whose titles hold a form that begins with some letters.
func (s *Segment) PrefixInTitle(prefix string) (*bitset.BitSet, error) {
	var variants []Variant
	err := s.Vocabulary(document.Title, prefix, nil, func(form string, _ int) bool {
		variants = append(variants, everywhere(form))
		return true
	})
	if err != nil {
		return nil, err
	}
	return s.InTitle(variants)
}
