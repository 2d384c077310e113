package segment

import (
	"cmp"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/score"
)

// Mirror is a copy of a page on another host. The two have the same words in every scored field but for those
// of the host, and the original has no lower boost and wins a tie. So a search would always fold the mirror
// into the original, and can skip it, unless the query has a filter or a word that tells the hosts apart.
type Mirror struct{ Doc, Original uint32 }

// findMirrors takes pages that have their groups.
func findMirrors(docs []Doc) (mirrors []Mirror) {
	kind := func(a, b *Doc) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.scoredHash, b.scoredHash),
			cmp.Compare(a.Fingerprint.Text, b.Fingerprint.Text), cmp.Compare(a.AnalyzedAs, b.AnalyzedAs))
	}
	order := make([]uint32, len(docs))
	for i := range order {
		order[i] = uint32(i)
	}
	slices.SortFunc(order, func(i, j uint32) int {
		return cmp.Or(kind(&docs[i], &docs[j]), len(docs[i].URL)-len(docs[j].URL), cmp.Compare(i, j))
	})
	var original uint32
	for at, i := range order {
		if at > 0 && kind(&docs[i], &docs[original]) == 0 && score.Boost(&docs[i].Record) <= score.Boost(&docs[original].Record) {
			mirrors = append(mirrors, Mirror{i, original})
		} else {
			original = i
		}
	}
	slices.SortFunc(mirrors, func(a, b Mirror) int { return cmp.Compare(a.Doc, b.Doc) })
	return mirrors
}

// hostDifferences returns the forms that the host of some mirror has more or less often than that of its original.
func (s *Segment) hostDifferences() map[string]bool {
	hostDifference, compared := map[string]bool{}, map[[2]string]bool{}
	var last [2]string
	for _, m := range s.Mirrors {
		pair := [2]string{origin(s.Docs[m.Doc].URL), origin(s.Docs[m.Original].URL)}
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

// origin returns a URL up to its path.
func origin(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	if end := strings.IndexByte(rest, '/'); end >= 0 {
		return url[:len(scheme)+len("://")+end+1]
	}
	return url
}

// SeparatesMirrors reports whether a word could match or score differently in a mirror than in its original.
func (p *Postings) SeparatesMirrors() bool {
	return slices.ContainsFunc(p.Variants, func(v Variant) bool { return p.reader.hostDifference[v.Form] })
}
