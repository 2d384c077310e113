package segment

import (
	"cmp"
	"context"
	"encoding/binary"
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

// Readers is the segments of a view, the stored ones first. What it says of words does not depend on how the stored pages are split among those.
type Readers []*Reader

// Prefix is what some segments hold of the forms that begin with some letters. It is shared and never changed.
type Prefix struct {
	// Commonest has the forms with the most pages first. A page that has one in its title counts twice.
	Commonest []engine.Count
	// Pages holds, by segment, the pages that have any of the forms, if there are more than add to a score. Otherwise it is nil.
	Pages []*bitset.BitSet

	letters string
}

// Prefix reads all the forms that begin with some letters. For one letter they are many thousands, so the answer is cached,
// and so is that of the stored segments, which outlasts the changes to the others.
func (all Readers) Prefix(ctx context.Context, letters string) (p *Prefix, err error) {
	if len(all) == 0 {
		return &Prefix{}, nil
	}
	key, ids := cacheKey{kind: prefixEntry}, make([]byte, 0, 64)
	for _, r := range all {
		if ids = binary.AppendUvarint(ids, r.id); r.hides() {
			key.hidden = r.permitted.key
		}
	}
	key.part, key.forms = uint64(len(all)), string(append(ids, letters...))
	if p, ok := all[0].cache.get(key).(*Prefix); ok {
		return p, nil
	}
	if len(all) == 1 || !all[len(all)-1].inMemory {
		p, err = all.scanPrefix(ctx, letters)
	} else {
		p, err = all.joinPrefixes(ctx, letters)
	}
	if err != nil {
		return nil, err
	}
	all[0].cache.put(key, p, p.bytes())
	return p, nil
}

func (all Readers) scanPrefix(ctx context.Context, letters string) (*Prefix, error) {
	var forms []engine.Count
	var pages []*bitset.BitSet
	for _, r := range all {
		set := r.NewSet()
		for _, f := range [...]document.Field{document.Text, document.Title} {
			err := r.Vocabulary(f, letters, nil, func(form string, docs []uint32) bool {
				include(set, docs)
				forms = append(forms, engine.Count{Value: form, Pages: len(docs)})
				return ctx.Err() == nil
			})
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
		}
		pages = append(pages, set)
	}
	return newPrefix(letters, forms, pages), nil
}

// joinPrefixes joins that of the stored segments and that of each other one.
func (all Readers) joinPrefixes(ctx context.Context, letters string) (*Prefix, error) {
	var forms []engine.Count
	var pages []*bitset.BitSet
	for rest := all; len(rest) > 0; {
		some := rest[:max(1, slices.IndexFunc(rest, func(r *Reader) bool { return r.inMemory }))]
		p, err := some.Prefix(ctx, letters)
		if err != nil {
			return nil, err
		}
		rest, forms, pages = rest[len(some):], append(forms, p.Commonest...), append(pages, p.Pages...)
		for i := 0; i < len(some) && p.Pages == nil; i++ {
			postings, err := p.Scored(ctx, some[i])
			if err != nil {
				return nil, err
			}
			pages = append(pages, postings.All.Set(some[i].NewSet))
		}
	}
	return newPrefix(letters, forms, pages), nil
}

// newPrefix takes counts in which a form may come several times.
func newPrefix(letters string, counts []engine.Count, pages []*bitset.BitSet) *Prefix {
	forms := SumCounts(counts)
	slices.SortFunc(forms, engine.CompareCounts)
	p := &Prefix{Commonest: slices.Clone(forms[:min(len(forms), maxCommonest)]), letters: strings.Clone(letters)}
	if len(forms) > maxScored {
		p.Pages = pages
	}
	return p
}

// SumCounts sorts counts by their values, and adds up those of each, in place.
func SumCounts(counts []engine.Count) []engine.Count {
	slices.SortFunc(counts, func(a, b engine.Count) int { return strings.Compare(a.Value, b.Value) })
	sums := counts[:0]
	for _, c := range counts {
		if last := len(sums) - 1; last >= 0 && sums[last].Value == c.Value {
			sums[last].Pages += c.Pages
		} else {
			sums = append(sums, c)
		}
	}
	return sums
}

func (p *Prefix) bytes() (size int) {
	for _, f := range p.Commonest {
		const perForm = 32
		size += perForm + len(f.Value)
	}
	for _, set := range p.Pages {
		size += set.BinaryStorageSize()
	}
	return size
}

// Scored returns the postings, in one segment, of the forms that add to a score.
func (p *Prefix) Scored(ctx context.Context, r *Reader) (Postings, error) {
	forms, name := p.Commonest[:min(len(p.Commonest), maxScored)], []byte(p.letters)
	for _, form := range forms {
		name = append(append(name, 0), form.Value...)
	}
	return r.cached(cacheKey{part: r.id, kind: scoredEntry, forms: string(name)}, func() (Postings, error) {
		variants := make([]Variant, 0, len(forms))
		for _, form := range forms {
			held, err := r.ExactVariant(form.Value)
			if err != nil {
				return Postings{}, err
			}
			variants = append(variants, held...)
		}
		return r.Postings(ctx, p.letters, variants)
	})
}

// Completions returns, for each segment, the forms that start with a prefix, and how many different ones count towards a limit.
// It stops at the limit. If pages are hidden, only the forms that may be quoted from the others count,
// or else the limit would tell a visitor whether a hidden page has a word.
func (all Readers) Completions(prefix string, limit int) (variants [][]Variant, n int, err error) {
	variants = make([][]Variant, len(all))
	counted, hiding := map[string]bool{}, slices.ContainsFunc(all, (*Reader).hides)
	for s, r := range all {
		var unread error
		err := r.eachForm(prefix, func(form string) bool {
			held, counts := true, true
			if r.permitted != nil || hiding {
				var list *List
				if list, unread = r.Form(form); unread != nil {
					return false
				}
				held = list.Intersects(r.counted())
				counts = held && (!hiding || list.QuotableIn(r.counted()))
			}
			if held {
				variants[s] = append(variants[s], everywhere(form))
			}
			if counts {
				counted[form] = true
			}
			return len(counted) < limit
		})
		if err := cmp.Or(err, unread); err != nil {
			return nil, 0, err
		}
	}
	return variants, len(counted), nil
}

// PrefixInTitle returns the pages whose titles hold a form that begins with some letters.
func (r *Reader) PrefixInTitle(prefix string) (*bitset.BitSet, error) {
	set := r.NewSet()
	return set, r.Vocabulary(document.Title, prefix, nil, func(_ string, docs []uint32) bool {
		include(set, docs)
		return true
	})
}
