package links

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path/filepath"
	"sort"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/indexfile"
	"freshet/index/internal/wire"
)

// linksFile holds the links from a segment's pages. With it a build follows the links of a whole version, and reads no page that has not changed.
// Its parts are the fields of Table in order, each behind its length.
const linksFile = "links"

// Table is the links from the pages of one segment. A label is a target with one of the texts that lead to it.
type Table struct {
	// urls holds those of the pages and of their targets, in order. For each, docs has its page's number plus one, or else zero,
	// and labelEnds says where its labels end. Those are in order of their texts.
	urls            records
	docs, labelEnds column
	// labels holds the place of each label's text in texts, which also has the pages' sources.
	labels column
	texts  records
	// pages holds for each page its URL's place, its revision, its source's place, whether it is limited, and the gaps between its labels.
	pages records

	mappings indexfile.Mappings
}

// Segment is a table with the set of its pages that a version uses.
type Segment struct {
	*Table
	Live *bitset.BitSet
}

// OpenTable maps the file that a Writer left in a segment's folder.
func OpenTable(dir string) (*Table, error) {
	t := &Table{}
	data, err := t.mappings.Map(filepath.Join(dir, linksFile))
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	r := wire.Reader(data)
	for _, part := range t.parts() {
		*part = r.Bytes()
	}
	return t, nil
}

func (t *Table) parts() []*[]byte {
	return []*[]byte{&t.urls.ends, &t.urls.data, &t.docs, &t.labelEnds, &t.labels, &t.texts.ends, &t.texts.data, &t.pages.ends, &t.pages.data}
}

// Close unmaps the file.
func (t *Table) Close() error { return t.mappings.Close() }

// find returns the place of a URL.
func (t *Table) find(url []byte) (place int, ok bool) {
	return sort.Find(t.urls.len(), func(i int) int { return bytes.Compare(url, t.urls.at(i)) })
}

// text returns that of a label.
func (t *Table) text(label int) []byte { return t.texts.at(number(t.labels, label)) }

// target returns the place of a label's URL.
func (t *Table) target(label int) int {
	return sort.Search(t.urls.len(), func(url int) bool { return number(t.labelEnds, url) > label })
}

// liveDoc returns the page at a URL's place, if the version uses it.
func (s Segment) liveDoc(url int) (doc int, ok bool) {
	doc = number(s.docs, url) - 1
	return doc, doc >= 0 && s.Live.Test(uint(doc))
}

// pageRecord is a page of a Table.
type pageRecord struct {
	url      int
	revision uint64
	source   []byte
	limited  bool
	gaps     wire.Reader
}

func (t *Table) page(doc int) (p pageRecord) {
	r := wire.Reader(t.pages.at(doc))
	p.url, p.revision, p.source, p.limited = r.Int(), uint64(r.Int()), t.texts.at(r.Int()), r.Int() == 1
	p.gaps = r
	return p
}

// labels yields those of the page's links, in order, so that those of one target come in a row.
func (p pageRecord) labels(yield func(int) bool) {
	for label := 0; len(p.gaps) > 0; {
		if label += p.gaps.Int(); !yield(label) {
			return
		}
	}
}

// column is numbers of four bytes each.
type column = []byte

func appendNumber(c column, n int) column { return binary.LittleEndian.AppendUint32(c, uint32(n)) }

func number(c column, i int) int { return int(binary.LittleEndian.Uint32(c[4*i:])) }

// span reads a column of ends, and returns what lies between an end and the one before it.
func span(ends column, i int) (start, end int) {
	if i > 0 {
		start = number(ends, i-1)
	}
	return start, number(ends, i)
}

// records is byte strings one after another, with the end of each.
type records struct {
	ends column
	data []byte
}

// add appends a record, and returns its place.
func (r *records) add(record []byte) int {
	r.data = append(r.data, record...)
	r.ends = appendNumber(r.ends, len(r.data))
	return r.len() - 1
}

func (r *records) len() int { return len(r.ends) / 4 }

func (r *records) at(i int) []byte {
	start, end := span(r.ends, i)
	return r.data[start:end]
}
