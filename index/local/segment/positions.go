package segment

import (
	"io"
	"math/bits"

	"freshet/index/internal/document"
	"freshet/index/internal/prefetch"
	"freshet/index/internal/wire"
	"freshet/index/score"
)

// The positions file holds an entry for each form, in order, and then a directory. An entry does not
// name its pages. It has an impact and a record for each of those that Bleve lists, in the same order:
//
//	width    of an end, in bits
//	impacts  a byte for each page
//	rows     for every rowPages pages: where their records start, in four bytes that the first row lacks,
//	         and from there, where each ends
//	records  see record
//
// So a search decodes nothing to bound a page's score, and reaches that page's record with two reads from memory.
const rowPages, rowStartBytes = 16, 4

// entryWriter lays out one entry after another.
type entryWriter struct {
	averages score.Averages
	lengths  []document.FieldCounts // by page

	impacts       []Impact
	ends          []uint32
	head, records []byte
}

// add takes the next pages that hold the form.
func (w *entryWriter) add(docs []uint32, sizes wire.Reader, records []byte) {
	end := len(w.records)
	w.records = append(w.records, records...)
	for _, doc := range docs {
		start := end
		end += sizes.Int()
		frequency := record(w.records[start:end]).frequency(&w.averages, &w.lengths[doc])
		w.impacts, w.ends = append(w.impacts, impactOf(frequency)), append(w.ends, uint32(end))
	}
}

// writeTo writes the entry and begins the next.
func (w *entryWriter) writeTo(out io.Writer) (size int, err error) {
	var start, widest uint32
	for i, end := range w.ends {
		if widest |= end - start; i%rowPages == rowPages-1 {
			start = end
		}
	}
	width := bits.Len32(widest)
	head := append(append(w.head[:0], byte(width)), w.impacts...)
	var pending uint64
	var pendingBits int
	start = 0
	for i, end := range w.ends {
		if i > 0 && i%rowPages == 0 { // a full row ends with a full byte
			start = w.ends[i-1]
			head = little.AppendUint32(head, start)
		}
		for pending, pendingBits = pending|uint64(end-start)<<pendingBits, pendingBits+width; pendingBits >= 8; pendingBits -= 8 {
			head, pending = append(head, byte(pending)), pending>>8
		}
	}
	if pendingBits > 0 {
		head = append(head, byte(pending))
	}
	if _, err = out.Write(head); err == nil {
		_, err = out.Write(w.records)
	}
	size = len(head) + len(w.records)
	w.head, w.impacts, w.ends, w.records = head, w.impacts[:0], w.ends[:0], w.records[:0]
	return size, err
}

// records holds the record of each page of one form.
type records struct {
	// rows and data go on to the end of the file, so that eight bytes can be read anywhere in an entry.
	rows, data []byte
	width      uint
	// picks is nil unless the list has only some of the form's pages. It then holds their indexes among all.
	picks []uint32
}

// readEntry returns the list of a form that so many pages hold, without those pages.
func readEntry(entry []byte, pages int) *List {
	width, rows := int(entry[0]), entry[1+pages:]
	rowBytes := (pages*width+7)/8 + (pages-1)/rowPages*rowStartBytes
	return &List{impacts: entry[1 : 1+pages], records: records{rows: rows, data: rows[rowBytes:], width: uint(width)}}
}

// endOf returns where in rows the ends of a record's row start, and the bit from there at which its own does.
func (r *records) endOf(i int) (row, bit uint) {
	at := uint(i)
	if r.picks != nil {
		at = uint(r.picks[i])
	}
	return at / rowPages * (rowStartBytes + rowPages/8*r.width), at % rowPages * r.width
}

// prefetchEnd prefetches what record reads.
func (r *records) prefetchEnd(i int) {
	row, bit := r.endOf(i)
	prefetch.Bytes(r.rows[row-min(row, rowStartBytes):], int(rowStartBytes+bit/8+8))
}

// record finds a record without reading it.
func (r *records) record(i int) record {
	row, bit := r.endOf(i)
	endAt := func(bit uint) uint { return uint(little.Uint64(r.rows[row+bit/8:])>>(bit%8)) & (1<<r.width - 1) }
	var first, start uint
	if row > 0 {
		first = uint(little.Uint32(r.rows[row-rowStartBytes:]))
	}
	if bit > 0 {
		start = endAt(bit - r.width)
	}
	return r.data[first+start : first+endAt(bit)]
}
