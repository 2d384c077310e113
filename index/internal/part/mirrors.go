package part

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"freshet/index/analysis"
	"freshet/index/internal/wire"
)

// Mirror is a page that can only ever be folded into its original, unless a query tells their hosts apart.
// The two read the same in every scored field, and the original has no less rank and wins a tie.
type Mirror struct{ Doc, Original uint32 }

// likeness hashes all that a page's words are scored by, but for its host and its text, which its print has.
func likeness(s *Source) uint64 {
	b := wire.AppendBytes(wire.AppendBytes(wire.AppendBytes(nil, s.Title), s.Description), pathWords(s.URL))
	b = wire.AppendInt(wire.AppendInt(b, len(s.Unquotable)), len(s.Headings))
	for _, span := range s.Unquotable { // they can cut a word
		b = wire.AppendInt(wire.AppendInt(b, span.Start), span.End)
	}
	for _, heading := range s.Headings {
		b = wire.AppendBytes(b, heading)
	}
	return xxhash.Sum64(appendAnchors(b, s.Anchors))
}

// findMirrors takes pages that have their groups.
func findMirrors(docs []Doc) (mirrors []Mirror) {
	kind := func(a, b *Doc) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.likeness, b.likeness),
			cmp.Compare(a.Print.Text, b.Print.Text), cmp.Compare(a.Grammar, b.Grammar))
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
		if at > 0 && kind(&docs[i], &docs[original]) == 0 && docs[i].Rank <= docs[original].Rank {
			mirrors = append(mirrors, Mirror{i, original})
		} else {
			original = i
		}
	}
	slices.SortFunc(mirrors, func(a, b Mirror) int { return cmp.Compare(a.Doc, b.Doc) })
	return mirrors
}

// tellingForms returns the forms that the host of some mirror has more or less often than that of its original.
func (p *Part) tellingForms() map[string]bool {
	telling, compared := map[string]bool{}, map[[2]string]bool{}
	var last [2]string
	for _, m := range p.Mirrors {
		pair := [2]string{origin(p.Docs[m.Doc].URL), origin(p.Docs[m.Original].URL)}
		if pair == last || compared[pair] {
			continue
		}
		last, compared[pair] = pair, true
		surplus := map[string]int{}
		for i, sign := range [2]int{1, -1} {
			words := hostWords(pair[i])
			for token := range analysis.Tokens(words) {
				surplus[analysis.Fold(words[token.Start:token.End])] += sign
			}
		}
		for form, n := range surplus {
			if n != 0 {
				telling[form] = true
			}
		}
	}
	return telling
}

// origin returns a URL up to its path.
func origin(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	if end := strings.IndexByte(rest, '/'); end >= 0 {
		return url[:len(scheme)+len("://")+end+1]
	}
	return url
}

// TellsMirrors reports whether a word could match or score differently in a mirror than in its original.
func (p *Postings) TellsMirrors() bool {
	return slices.ContainsFunc(p.Variants, func(v Variant) bool { return p.reader.telling[v.Form] })
}
