package segment

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"freshet/index/internal/document"
	"freshet/index/internal/wire"
)

// A run is a temporary file with a batch's terms, in order of their keys. A key is a field and a term.
// The field is Names or Links, or else Text, which here stands for all the scored fields together.
func appendRunKey(b []byte, f document.Field, term string) []byte {
	return append(append(b, byte(f)), term...)
}

// postings lists a batch's pages that hold a term: for each, its distance from the one before and an entry.
type postings struct {
	entries []byte
	lastDoc int
}

func (p *postings) add(doc int, e entry) {
	p.entries, p.lastDoc = e.append(wire.AppendInt(p.entries, doc-p.lastDoc)), doc
}

// addAll adds the pages of a term's occurrences, and appends to gaps the distances between its positions in each.
func (p *postings) addAll(all []document.Occurrence, gaps []byte) []byte {
	for i := 0; i < len(all); {
		var e entry
		doc, start, last := all[i].Doc, len(gaps), 0
		for ; i < len(all) && all[i].Doc == doc; i++ {
			at := all[i].Place
			e.quotable = e.quotable || at.Quotable()
			if e.counts[at.Field()]++; at.HasPosition() {
				gaps, last = wire.AppendInt(gaps, at.Position()-last), at.Position()
			}
		}
		e.size = len(gaps) - start
		p.add(int(doc), e)
	}
	return gaps
}

// entry is how often a page has a term in each field, how many bytes its positions take, and whether it may be quoted at any of them.
type entry struct {
	counts   document.FieldCounts
	size     int
	quotable bool
}

// An entry and a record begin with the count for the text, above these flags.
const (
	hasOtherFields = 1 << iota
	isQuotable
	flagBits = iota
)

// head returns that first number.
func (e *entry) head() int {
	head := int(e.counts[document.Text]) << flagBits
	if e.counts[document.Title]|e.counts[document.Headings]|e.counts[document.Anchors]|e.counts[document.Address] != 0 {
		head |= hasOtherFields
	}
	if e.quotable {
		head |= isQuotable
	}
	return head
}

// otherFields are the scored fields beside Text. Few entries have them, so their counts are stored only under hasOtherFields.
var otherFields = [...]document.Field{document.Title, document.Headings, document.Anchors, document.Address}

func (e *entry) append(b []byte) []byte {
	head := e.head()
	if b = wire.AppendInt(wire.AppendInt(b, head), e.size); head&hasOtherFields == 0 {
		return b
	}
	for _, f := range otherFields {
		b = wire.AppendInt(b, int(e.counts[f]))
	}
	return b
}

// read reports whether the entry has counts beside that of the text.
func (e *entry) read(r *wire.Reader) (more bool) {
	head := r.Int()
	e.counts, e.size = document.FieldCounts{document.Text: uint32(head >> flagBits)}, r.Int()
	if e.quotable = head&isQuotable != 0; head&hasOtherFields == 0 {
		return false
	}
	for _, f := range otherFields {
		e.counts[f] = uint32(r.Int())
	}
	return true
}

// writeRun writes a record for each term: its key and postings, and for a form also its positions, its humps and
// its spellings with their languages.
func (b *batch) writeRun(w io.Writer) (err error) {
	var record, gaps []byte
	size := make([]byte, binary.MaxVarintLen64)
	write := func() {
		for _, data := range [...][]byte{wire.AppendInt(size[:0], len(record)), record} {
			if err == nil {
				_, err = w.Write(data)
			}
		}
	}
	var p postings
	inverted := b.Invert()
	for _, t := range b.sortedTerms(inverted) {
		p = postings{entries: p.entries[:0]}
		gaps, b.key = p.addAll(inverted.Of(t), gaps[:0]), appendRunKey(b.key[:0], document.Text, b.Form(t))
		record = wire.AppendBytes(wire.AppendBytes(wire.AppendBytes(record[:0], b.key), p.entries), gaps)
		record = wire.AppendInt(record, int(b.Humps(t)))
		for spelling, languages := range b.Spellings(t) {
			record = wire.AppendInt(wire.AppendBytes(record, spelling), int(languages))
		}
		write()
	}
	for _, key := range slices.Sorted(maps.Keys(b.keywords)) {
		record = wire.AppendBytes(wire.AppendBytes(record[:0], key), b.keywords[key].entries)
		write()
	}
	return err
}

// sortedTerms returns the terms that occur in the batch, in order of form.
func (b *batch) sortedTerms(inverted *document.Inverted) []uint32 {
	// Most forms differ in their first eight bytes, which are quicker to compare as one number.
	type keyed struct {
		head uint64
		term uint32
	}
	var held []keyed
	for t := range b.NumTerms() {
		if len(inverted.Of(t)) > 0 {
			var head [8]byte
			copy(head[:], b.Form(t))
			held = append(held, keyed{binary.BigEndian.Uint64(head[:]), t})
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

// run reads what writeRun wrote.
type run struct {
	r *bufio.Reader
	// firstDoc is the number in the segment of the batch's first page.
	firstDoc int

	buffer []byte
	key    []byte // nil at the end
	rest   wire.Reader
}

func (r *run) next() error {
	size, err := binary.ReadUvarint(r.r)
	if r.key = nil; errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	r.buffer = slices.Grow(r.buffer[:0], int(size))[:size]
	if _, err := io.ReadFull(r.r, r.buffer); err != nil {
		return err
	}
	r.rest = r.buffer
	r.key = r.rest.Bytes()
	return nil
}
