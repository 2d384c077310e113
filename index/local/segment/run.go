package segment

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/wire"
)

// A run holds a batch's terms in order of their keys, each in an item behind its length:
//
//	key       the field and the term. The field Text stands for all the scored fields together
//	docs      the gaps between the numbers of its pages
//
// and only in the field Text:
//
//	sizes     of the pages' records
//	records   as the positions file has them
//	languages of the pages
//	writings  each with its pages

// makeRun returns the batch's run, which is valid until the next call, and the number of its postings.
func (b *batch) makeRun() (run []byte, postings int) {
	b.run, b.titles = b.run[:0], b.titles[:0]
	var item, key []byte
	inverted, f := b.Invert(), &b.form
	for _, t := range b.sortedTerms(inverted) {
		f.fill(inverted.Of(t), b.docs)
		key = append(append(key[:0], byte(document.Text)), b.Form(t)...)
		item = appendDocs(wire.AppendBytes(item[:0], key), f.docs)
		item = wire.AppendInt(wire.AppendBytes(wire.AppendBytes(item, f.sizes), f.records), int(f.languages))
		for _, w := range b.writings[t] {
			item = appendDocs(wire.AppendBool(wire.AppendBytes(wire.AppendInt(item, int(w.Humps)), w.Accented), w.Plain), w.docs)
		}
		b.run, postings = wire.AppendBytes(b.run, item), postings+len(f.docs)+len(f.titled)
		if key[0] = byte(document.Title); len(f.titled) > 0 {
			b.titles = wire.AppendBytes(b.titles, appendDocs(wire.AppendBytes(item[:0], key), f.titled))
		}
	}
	b.run = slices.Insert(b.run, 0, b.titles...)

	slices.SortFunc(b.keywords, func(x, y keywordPosting) int {
		if x.keyword != y.keyword {
			return cmp.Compare(x.keyword, y.keyword)
		}
		return cmp.Compare(x.doc, y.doc)
	})
	keywords, docs := slices.Compact(b.keywords), f.docs[:0]
	for i, p := range keywords {
		if docs = append(docs, p.doc); i+1 == len(keywords) || keywords[i+1].keyword != p.keyword {
			item = appendDocs(wire.AppendBytes(item[:0], p.keyword.appendKey(key[:0])), docs)
			b.run, docs = wire.AppendBytes(b.run, item), docs[:0]
		}
	}
	return b.run, postings + len(keywords)
}

// formPostings is what a batch has of one form.
type formPostings struct {
	docs, titled   []uint32
	sizes, records []byte
	languages      analysis.Languages
}

func (f *formPostings) fill(all []document.Occurrence, pages []analyzedPage) {
	*f = formPostings{docs: f.docs[:0], titled: f.titled[:0], sizes: f.sizes[:0], records: f.records[:0]}
	for len(all) > 0 {
		doc, start := all[0].Doc, len(f.records)
		if all[0].Field() == document.Title { // it is read first
			f.titled = append(f.titled, doc)
		}
		f.records, all = appendRecord(f.records, all)
		f.docs, f.sizes = append(f.docs, doc), wire.AppendInt(f.sizes, len(f.records)-start)
		f.languages |= pages[doc].AnalyzedAs.Set()
	}
}

// appendDocs appends how many pages there are, and the gaps between their numbers.
func appendDocs(b []byte, docs []uint32) []byte {
	b = wire.AppendInt(b, len(docs))
	var last uint32
	for _, doc := range docs {
		b, last = wire.AppendInt(b, int(doc-last)), doc
	}
	return b
}

// readDocs appends the pages that appendDocs wrote, counted from first.
func readDocs(docs []uint32, r *wire.Reader, first uint32) []uint32 {
	n := r.Int()
	docs = slices.Grow(docs, n)
	for range n {
		first += uint32(r.Int())
		docs = append(docs, first)
	}
	return docs
}

// sortKey is a text's first eight bytes. Most words differ in those, which are quicker to compare as one number.
func sortKey[T string | []byte](text T) uint64 {
	var head [8]byte
	copy(head[:], text)
	return binary.BigEndian.Uint64(head[:])
}

// sortedTerms returns the terms that occur in the batch, in order of form.
func (b *batch) sortedTerms(inverted *document.Inverted) []uint32 {
	type keyed struct {
		head uint64
		term uint32
	}
	var held []keyed
	for t := range b.NumTerms() {
		if len(inverted.Of(t)) > 0 {
			held = append(held, keyed{sortKey(b.Form(t)), t})
		}
	}
	slices.SortFunc(held, func(x, y keyed) int {
		if x.head != y.head {
			return cmp.Compare(x.head, y.head)
		}
		return strings.Compare(b.Form(x.term), b.Form(y.term))
	})
	terms := make([]uint32, len(held))
	for i, k := range held {
		terms[i] = k.term
	}
	return terms
}
