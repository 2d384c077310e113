package segment

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"

	"freshet/index/analysis"
	"freshet/index/internal/wire"
)

// partsKey is the last key of the stems file. Its entry is a partTable.
const partsKey = "\xff"

// partTable finds the identifiers and compounds that have a part. It is a suffix array of just the places
// where a part can start, so it takes about three bytes a joint, and the parts need no postings of their own.
type partTable struct {
	// words holds, for each form and its humps: a line feed, the form, a zero, the humps as a varint,
	// and the pages that write it so. There are none if all its pages do.
	words []byte
	// starts holds offsets in words, each in offsetBytes, in order of the text that follows them.
	starts []byte
}

// partWriter collects a partTable.
type partWriter struct {
	words  []byte
	starts []uint32
}

func (w *partWriter) add(f *writtenForm) {
	var seams analysis.Joints
	if f.languages&analysis.Compounding != 0 {
		seams = analysis.Seams(f.form)
	}
	for humps, pages := range sortedByKey(pagesBy(f, func(w writtenIn) []analysis.Joints { return []analysis.Joints{w.Humps} })) {
		if humps != 0 {
			w.addRow(f.form, humps, humps|seams, pages)
			seams = 0
		}
	}
	if seams != 0 {
		w.addRow(f.form, 0, seams, nil)
	}
}

func (w *partWriter) addRow(form string, humps, joints analysis.Joints, pages []uint32) {
	w.words = append(w.words, '\n')
	for start := range joints.Starts(form) {
		w.starts = append(w.starts, uint32(len(w.words)+start))
	}
	w.words = appendDocs(binary.AppendUvarint(append(append(w.words, form...), 0), uint64(humps)), pages)
}

func (w *partWriter) entry() []byte {
	slices.SortFunc(w.starts, func(a, b uint32) int { return bytes.Compare(w.words[a:], w.words[b:]) })
	starts, width := make([]byte, 0, 4*len(w.starts)), offsetBytes(w.words)
	for _, start := range w.starts {
		starts = binary.LittleEndian.AppendUint32(starts, start)[:len(starts)+width]
	}
	return wire.AppendBytes(wire.AppendBytes(nil, w.words), starts)
}

// offsetBytes returns how many bytes hold any offset in a text.
func offsetBytes(text []byte) int { return max(1, (bits.Len(uint(len(text)))+7)/8) }

func (s *Segment) loadParts() error {
	offset, ok, err := s.stems.Keys.Get([]byte(partsKey))
	if ok {
		entry := wire.Reader(s.stems.Records[offset:])
		s.parts = partTable{entry.Bytes(), entry.Bytes()}
	}
	return err
}

// visit visits each form that has a part between two of the joints that a function gives it, with the pages of its row.
func (t *partTable) visit(part string, jointsOf func(form string, humps analysis.Joints) analysis.Joints, visit func(form string, pages wire.Reader)) {
	width := offsetBytes(t.words)
	n, prefix := len(t.starts)/width, []byte(part)
	offset := func(i int) int {
		var whole [4]byte
		copy(whole[:width], t.starts[width*i:])
		return int(binary.LittleEndian.Uint32(whole[:]))
	}
	first := sort.Search(n, func(i int) bool { return bytes.Compare(t.words[offset(i):], prefix) >= 0 })
	for i := first; i < n && bytes.HasPrefix(t.words[offset(i):], prefix); i++ {
		at := offset(i)
		begin, end := bytes.LastIndexByte(t.words[:at], '\n')+1, at+bytes.IndexByte(t.words[at:], 0)
		humps, size := binary.Uvarint(t.words[end+1:])
		form := string(t.words[begin:end])
		if jointsOf(form, analysis.Joints(humps)).IsPart(form, at-begin, at-begin+len(part)) {
			visit(form, t.words[end+1+size:])
		}
	}
}

// appendLoose appends the variants that a word matches loosely.
func (s *Segment) appendLoose(variants []Variant, loose analysis.Loose) ([]Variant, error) {
	for _, part := range loose.InIdentifier {
		s.parts.visit(part, func(_ string, humps analysis.Joints) analysis.Joints { return humps }, func(form string, pages wire.Reader) {
			v := Variant{Form: form, Pages: readDocs(nil, &pages, 0)}
			if v.Pages == nil {
				v.Languages = analysis.AllLanguages
			}
			variants = append(variants, v)
		})
	}
	for _, part := range loose.InCompound {
		s.parts.visit(part, func(form string, _ analysis.Joints) analysis.Joints { return analysis.Seams(form) }, func(form string, _ wire.Reader) {
			variants = append(variants, Variant{Form: form, Languages: analysis.Compounding})
		})
	}
	buf := s.scratch.Get().(*scratch)
	defer s.scratch.Put(buf)
	for form, languages := range loose.Inflections {
		held, err := buf.holds(form)
		if err != nil {
			return nil, err
		}
		if held {
			variants = append(variants, Variant{Form: string(form), Languages: languages})
		}
	}
	return variants, nil
}
