package segment

import (
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/document"
	"freshet/index/internal/wire"
	"freshet/index/score"
)

// The positions file holds for each form:
//
//	records  one for each page that holds it: its counts and flags, then the gaps between its positions
//	fields   a bit for each of Bleve's fields whose postings together list those pages; the lexicon points here
//	width    of an end: two bytes where that is enough, else four
//	pages    their number
//	impacts  a byte for each
//	ends     for each, where its record ends, from the start of the first
//	docs     only if there are no fields: the gaps between the pages' numbers
//
// So a search decodes nothing to bound a page's score, and only that page's record to compute it.
const narrowEnd, wideEnd = 2, 4

// A form in up to maxListed pages lists them itself. Most of a word's inflections are that
// rare, and finding one in Bleve's dictionaries would take longer than all the rest.
const maxListed = 32

// formWriter lays out one form after another.
type formWriter struct {
	averages score.Averages
	lengths  []document.FieldCounts // by page

	records    []byte
	impacts    []Impact
	docs, ends []uint32
	fields     int
}

// add takes the next page that holds the form.
func (w *formWriter) add(doc uint32, e *entry, gaps []byte) {
	head, counts := e.head(), &e.counts
	if w.records = wire.AppendInt(w.records, head); head&hasOtherFields == 0 {
		w.impacts = append(w.impacts, impactOf(w.averages.FieldFrequency(document.Text, int(counts[document.Text]), &w.lengths[doc])))
	} else {
		for _, f := range otherFields {
			w.records = wire.AppendInt(w.records, int(counts[f]))
		}
		w.impacts = append(w.impacts, impactOf(w.averages.Frequency(counts, &w.lengths[doc])))
	}
	listing := int(document.Text)
	if counts[document.Text] == 0 {
		listing = slices.IndexFunc(counts[:], func(count uint32) bool { return count > 0 })
	}
	w.fields, w.docs = w.fields|1<<listing, append(w.docs, doc)
	w.records = append(w.records, gaps...)
	w.ends = append(w.ends, uint32(len(w.records)))
}

// finish returns the form's bytes, which are valid until the next add, and the offset in them that the lexicon points to.
func (w *formWriter) finish() (data []byte, entry int) {
	if len(w.docs) <= maxListed {
		w.fields = 0
	}
	entry = len(w.records)
	width := wideEnd
	if entry <= math.MaxUint16 {
		width = narrowEnd
	}
	data = wire.AppendBytes(wire.AppendInt(wire.AppendInt(w.records, w.fields), width), w.impacts)
	for _, end := range w.ends {
		data = little.AppendUint32(data, end)[:len(data)+width]
	}
	for i, last := 0, uint32(0); w.fields == 0 && i < len(w.docs); i++ {
		data, last = wire.AppendInt(data, int(w.docs[i]-last)), w.docs[i]
	}
	w.records, w.ends, w.impacts, w.docs, w.fields = data[:0], w.ends[:0], w.impacts[:0], w.docs[:0], 0
	return data, entry
}

// records holds the record of each page of one form.
type records struct {
	data, ends []byte
	width      int
}

// readForm reads what finish wrote. The list lacks its pages if there are fields to take them from.
func readForm(positions []byte, entry uint64) (l *List, fields int) {
	rest := wire.Reader(positions[entry:])
	fields, l = rest.Int(), &List{}
	l.width, l.impacts = rest.Int(), rest.Bytes()
	l.ends, rest = rest[:l.width*l.Len()], rest[l.width*l.Len():]
	l.data = positions[entry-uint64(l.end(l.Len()-1)) : entry]
	if fields == 0 {
		l.docs = make([]uint32, l.Len())
		var doc uint32
		for i := range l.docs {
			doc += uint32(rest.Int())
			l.docs[i] = doc
		}
	}
	return l, fields
}

// pagesOfForm reads only the number of a form's pages.
func pagesOfForm(positions []byte, entry uint64) int {
	rest := wire.Reader(positions[entry:])
	rest.Int()
	rest.Int()
	return rest.Int()
}

func (r *records) end(i int) uint32 {
	if r.width == narrowEnd {
		return uint32(little.Uint16(r.ends[narrowEnd*i:]))
	}
	return little.Uint32(r.ends[wideEnd*i:])
}

func (r *records) record(i int) record {
	var start uint32
	if i > 0 {
		start = r.end(i - 1)
	}
	data := r.data[start:r.end(i)]
	return record{data, data[0]&hasOtherFields != 0}
}

// record is one page's counts and positions of a form. Its first number is the head of an entry.
type record struct {
	data wire.Reader
	more bool
}

func (r record) gaps() []byte {
	if r.data.Int(); r.more {
		for range otherFields {
			r.data.Int()
		}
	}
	return r.data
}

func (r record) frequency(averages *score.Averages, lengths *document.FieldCounts) float32 {
	inText := r.data.Int() >> flagBits
	if !r.more {
		return averages.FieldFrequency(document.Text, inText, lengths)
	}
	counts := document.FieldCounts{document.Text: uint32(inText)}
	for _, f := range otherFields {
		counts[f] = uint32(r.data.Int())
	}
	return averages.Frequency(&counts, lengths)
}

// QuotableIn reports whether a page of a set has the form in its title, or in text that may be shown.
func (l *List) QuotableIn(set *bitset.BitSet) bool {
	for i, doc := range l.all {
		if set.Test(uint(doc)) && l.record(i).data[0]&isQuotable != 0 {
			return true
		}
	}
	return false
}

// appendPositions is the inner loop of phrases and proximity. It reads the varints without a branch,
// since gaps of one byte and of two come in no order that a processor could guess.
func appendPositions(positions []int32, gaps []byte) []int32 {
	n := len(positions)
	positions = slices.Grow(positions, len(gaps))[:n+len(gaps)]
	var position, shift int32
	for _, b := range gaps {
		more := int32(b >> 7)
		position += int32(b&0x7f) << (shift & 31)
		positions[n] = position
		n, shift = n+1-int(more), (shift+7)*more
	}
	return positions[:n]
}
