package segment

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"freshet/index/internal/document"
)

// keyword is a term of the field Names or Links, below a byte for that field. Such terms are long and are only
// ever looked up whole, so each is indexed as a hash: seven bytes for a link, and six and its count for a name.
// Among ten million terms, one look-up of a link in seven billion meets another's hash.
// One of a name in thirty million does, which only raises a page that matches anyway.
type keyword uint64

func linkKeyword(target string) keyword {
	return keyword(document.Links)<<56 | keyword(xxhash.Sum64String(target)>>8)
}

// nameKeyword has the count in the term, because most names are of one page, and Bleve
// keeps such a term in its dictionary alone, at a third of the size, only if it has no count.
func nameKeyword(name string, count int) keyword {
	return keyword(document.Names)<<56 | keyword(xxhash.Sum64String(name)>>16<<8) | keyword(min(count, math.MaxUint8))
}

// appendKey appends the keyword's key in a run.
func (k keyword) appendKey(b []byte) []byte { return binary.BigEndian.AppendUint64(b, uint64(k)) }

func (k keyword) term() string { return string(k.appendKey(nil)[1:]) }

// Visit calls visit for each page that has a term of the field Names or Links, in order.
func (s *Segment) Visit(f document.Field, term string, visit func(doc uint32, count int)) error {
	buf := s.scratch.Get().(*scratch)
	defer s.scratch.Put(buf)
	if f == document.Links {
		docs, err := buf.lookUp(f, linkKeyword(term).term())
		for _, doc := range docs.all() {
			visit(doc, 1)
		}
		return err
	}
	type named struct {
		doc   uint32
		count int
	}
	var all []named
	hash := nameKeyword(term, 0).term()
	err := buf.eachTerm(f, hash[:len(hash)-1], nil, func(term string, docs pageList) bool {
		for _, doc := range docs.all() {
			all = append(all, named{doc, int(term[len(term)-1])})
		}
		return true
	})
	slices.SortFunc(all, func(a, b named) int { return cmp.Compare(a.doc, b.doc) })
	for _, n := range all {
		visit(n.doc, n.count)
	}
	return err
}
