package segment

import (
	"cmp"
	"slices"
	"sort"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/duplicate"
)

// Mirror is a copy of a page on another host. The two have the same words in every scored field but for those
// of the host, and the original has no lower boost and wins a tie. So a search would always fold the mirror
// into the original, and can skip it, unless the query has a filter or a word that tells the hosts apart.
type Mirror struct{ Doc, Original uint32 }

// findMirrors needs the groups and the boosts.
func (s *Segment) findMirrors() (mirrors []Mirror) {
	var x, y duplicate.Fingerprint
	compare := func(i, j uint32) int {
		a, b := int(i), int(j)
		if c := cmp.Compare(s.Groups[a], s.Groups[b]); c != 0 {
			return c
		}
		s.ReadFingerprint(a, &x)
		s.ReadFingerprint(b, &y)
		return cmp.Or(cmp.Compare(s.ScoredHash(a), s.ScoredHash(b)), cmp.Compare(x.Text, y.Text), cmp.Compare(s.AnalyzedAs[a], s.AnalyzedAs[b]))
	}
	// Only a page that is not the first of its group can be a copy, and only such a page or a first one can be its original.
	grouped := s.NewSet()
	for doc := range s.Followers {
		grouped.Set(uint(doc))
		if first, ok := s.PageNumbered(s.Groups[doc]); ok {
			grouped.Set(uint(first))
		}
	}
	order := slices.Collect(Members(grouped))
	slices.SortFunc(order, func(i, j uint32) int {
		return cmp.Or(compare(i, j), len(s.URLBytes(int(i)))-len(s.URLBytes(int(j))), cmp.Compare(i, j))
	})
	var original uint32
	for at, i := range order {
		if at > 0 && compare(i, original) == 0 && s.Boosts[i] <= s.Boosts[original] {
			mirrors = append(mirrors, Mirror{i, original})
		} else {
			original = i
		}
	}
	slices.SortFunc(mirrors, func(a, b Mirror) int { return cmp.Compare(a.Original, b.Original) })
	return mirrors
}

func (s *Segment) prepareMirrors() {
	s.Mirrors, s.mirrors, s.originals = s.findMirrors(), s.NewSet(), s.NewSet()
	for _, m := range s.Mirrors {
		s.mirrors.Set(uint(m.Doc))
		s.originals.Set(uint(m.Original))
	}
	s.hostDifference = s.hostDifferences()
}

// WithoutMirrors returns some pages less the mirrors of others among them. It returns nil if there
// are no mirrors, or if so many originals are missing that finding their mirrors would take long.
func (s *Segment) WithoutMirrors(pages *bitset.BitSet) *bitset.BitSet {
	if len(s.Mirrors) == 0 {
		return nil
	}
	missing := s.originals.Difference(pages)
	if int(missing.Count()) > max(len(s.Blocks), BlockPages) {
		return nil
	}
	rest := pages.Difference(s.mirrors)
	for original := range Members(missing) {
		i := sort.Search(len(s.Mirrors), func(i int) bool { return s.Mirrors[i].Original >= original })
		for ; i < len(s.Mirrors) && s.Mirrors[i].Original == original; i++ {
			rest.SetTo(uint(s.Mirrors[i].Doc), pages.Test(uint(s.Mirrors[i].Doc)))
		}
	}
	return rest
}

// hostDifferences returns the forms that the host of some mirror has more or less often than that of its original.
func (s *Segment) hostDifferences() map[string]bool {
	hostDifference, compared := map[string]bool{}, map[[2]string]bool{}
	var last [2]string
	for _, m := range s.Mirrors {
		pair := [2]string{s.Kind(int(m.Doc)).Host, s.Kind(int(m.Original)).Host}
		if pair == last || compared[pair] {
			continue
		}
		last, compared[pair] = pair, true
		surplus := map[string]int{}
		for i, sign := range [2]int{1, -1} {
			words := document.HostWords(pair[i])
			for token := range analysis.Tokens(words) {
				surplus[analysis.Fold(words[token.Start:token.End])] += sign
			}
		}
		for form, n := range surplus {
			if n != 0 {
				hostDifference[form] = true
			}
		}
	}
	return hostDifference
}

// SeparatesMirrors reports whether a word could match or score differently in a mirror than in its original.
func (p *Postings) SeparatesMirrors() bool {
	return slices.ContainsFunc(p.Variants, func(v Variant) bool { return p.reader.hostDifference[v.Form] })
}
