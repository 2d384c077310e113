package part

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"freshet/index/internal/wire"
)

// A run is a batch's terms in order of their keys. A key is a field and a term: Text and a form for all
// the scored fields, or else Names or Links and one of theirs.
func appendRunKey(b []byte, f Field, term string) []byte { return append(append(b, byte(f)), term...) }

// postings lists a batch's pages that hold a term: for each, its distance from the one before and an entry.
type postings struct {
	entries []byte
	lastDoc int
}

func (p *postings) add(doc int, e entry) {
	p.entries, p.lastDoc = e.append(wire.AppendInt(p.entries, doc-p.lastDoc)), doc
}

// entry is how often a page has a term in each field, and how many bytes its positions take.
type entry struct {
	counts Lengths
	size   int
}

// besideText lists the fields whose counts an entry has only if its first number is odd. Few entries do.
var besideText = [...]Field{Title, Headings, Anchors, Address}

func (e entry) append(b []byte) []byte {
	if e.counts == (Lengths{Text: e.counts[Text]}) {
		return wire.AppendInt(wire.AppendInt(b, int(e.counts[Text])<<1), e.size)
	}
	b = wire.AppendInt(wire.AppendInt(b, int(e.counts[Text])<<1|1), e.size)
	for _, f := range besideText {
		b = wire.AppendInt(b, int(e.counts[f]))
	}
	return b
}

// read reports whether the entry has counts beside that of the text.
func (e *entry) read(r *wire.Reader) (more bool) {
	first := r.Int()
	e.counts, e.size = Lengths{Text: uint32(first >> 1)}, r.Int()
	if first&1 == 0 {
		return false
	}
	for _, f := range besideText {
		e.counts[f] = uint32(r.Int())
	}
	return true
}

// writeRun writes a record for each term: its key and postings, and for a form also its positions and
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
	inverted := b.invert()
	for _, t := range b.heldTerms(inverted) {
		p = postings{entries: p.entries[:0]}
		gaps, b.key = p.addAll(inverted.of(t), gaps[:0]), appendRunKey(b.key[:0], Text, b.terms[t].form)
		record = wire.AppendBytes(wire.AppendBytes(wire.AppendBytes(record[:0], b.key), p.entries), gaps)
		for i := b.terms[t].spelling; i >= 0; i = b.spellings[i].earlier {
			record = wire.AppendInt(wire.AppendBytes(record, b.spellings[i].text), int(b.spellings[i].languages))
		}
		write()
	}
	for _, key := range slices.Sorted(maps.Keys(b.whole)) {
		record = wire.AppendBytes(wire.AppendBytes(record[:0], key), b.whole[key].entries)
		write()
	}
	return err
}

// heldTerms returns the terms that occur in the batch, in order of form.
func (b *batch) heldTerms(inverted *inversion) []uint32 {
	// Most forms differ in their first bytes, which are quicker to compare as a number at hand.
	type keyed struct {
		head uint64
		term uint32
	}
	var held []keyed
	for t := range uint32(len(b.terms)) {
		if len(inverted.of(t)) > 0 {
			var head [8]byte
			copy(head[:], b.terms[t].form)
			held = append(held, keyed{binary.BigEndian.Uint64(head[:]), t})
		}
	}
	slices.SortFunc(held, func(x, y keyed) int {
		if x.head != y.head {
			return cmp.Compare(x.head, y.head)
		}
		return strings.Compare(b.terms[x.term].form, b.terms[y.term].form)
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
	// firstDoc is the number in the part of the batch's first page.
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
