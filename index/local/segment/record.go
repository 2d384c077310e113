package segment

import (
	"math/bits"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/document"
	"freshet/index/internal/wire"
	"freshet/index/score"
)

// record is one page's counts and positions of a form. Mostly it is just the gaps between the positions, as varints,
// the first of them from -1. How many there are tells how often the title and the text have the form.
//
// If a field other than the text has it, or it may not be quoted, a head comes first: a zero, which no first gap is;
// a byte with a bit for each such field, and isQuotable; and the count in each of these fields.
type record []byte

const isQuotable = 1 << document.NumScored

// appendRecord appends the record of the first page among a form's occurrences, and returns those in the other pages.
func appendRecord(b []byte, all []document.Occurrence) (_ []byte, rest []document.Occurrence) {
	var counts document.FieldCounts
	var flags byte
	start, last, doc := len(b), -1, all[0].Doc
	for ; len(all) > 0 && all[0].Doc == doc; all = all[1:] {
		at := all[0].Place
		if at.Quotable() {
			flags |= isQuotable
		}
		if field := at.Field(); field != document.Text {
			flags |= 1 << field
			counts[field]++
		}
		if at.HasPosition() {
			b, last = wire.AppendInt(b, at.Position()-last), at.Position()
		}
	}
	if flags == isQuotable {
		return b, all
	}
	head := append(make([]byte, 0, 32), 0, flags)
	for _, count := range counts {
		if count > 0 {
			head = wire.AppendInt(head, int(count))
		}
	}
	return slices.Insert(b, start, head...), all
}

func (r record) hasHead() bool { return r[0] == 0 }

// readHead returns the counts in a record's head, and its gaps.
func (r record) readHead() (counts document.FieldCounts, gaps []byte) {
	rest := wire.Reader(r[2:])
	for fields := r[1] &^ isQuotable; fields != 0; fields &= fields - 1 {
		counts[bits.TrailingZeros8(fields)] = uint32(rest.Int())
	}
	return counts, rest
}

func (r record) gaps() []byte {
	if !r.hasHead() {
		return r
	}
	_, gaps := r.readHead()
	return gaps
}

func (r record) frequency(averages *score.Averages, lengths *document.FieldCounts) float32 {
	if !r.hasHead() {
		return averages.FieldFrequency(document.Text, countVarints(r), lengths)
	}
	counts, gaps := r.readHead()
	counts[document.Text] = uint32(countVarints(gaps)) - counts[document.Title]
	return averages.Frequency(&counts, lengths)
}

// countVarints counts the bytes that end one, eight at a time.
func countVarints(b []byte) int {
	const more = 0x8080808080808080
	n := len(b)
	for ; len(b) >= 8; b = b[8:] {
		n -= bits.OnesCount64(little.Uint64(b) & more)
	}
	if cap(b) >= 8 {
		return n - bits.OnesCount64(little.Uint64(b[:8])&more&(1<<(8*len(b))-1))
	}
	for _, c := range b {
		n -= int(c >> 7)
	}
	return n
}

func (r record) quotable() bool { return !r.hasHead() || r[1]&isQuotable != 0 }

// QuotableIn reports whether a page of a set has the form in its title, or in text that may be shown.
func (l *List) QuotableIn(set *bitset.BitSet) bool {
	for i, doc := range l.all {
		if set.Test(uint(doc)) && l.record(i).quotable() {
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
	var position, shift int32 = -1, 0
	for _, b := range gaps {
		more := int32(b >> 7)
		position += int32(b&0x7f) << (shift & 31)
		positions[n] = position
		n, shift = n+1-int(more), (shift+7)&-more
	}
	return positions[:n]
}
