package page

import (
	"encoding/binary"
	"errors"
	"time"
)

// labelMark begins a label, and no zstd frame.
const labelMark = 1

// Labelled returns a Packed.Data that has the content of data, and in all else is p. It compresses nothing, so content can be
// packed by a process that is neither told nor believed about which page it is.
//
// The label goes before the frame: labelMark, a byte of flags, and five length-prefixed strings.
func Labelled(p Page, data []byte) ([]byte, error) {
	found, err := p.Found.UTC().MarshalBinary()
	if err != nil {
		return nil, err
	}
	var flags byte
	for i, flag := range []bool{p.Backlog, p.Control} {
		if flag {
			flags |= 1 << i
		}
	}
	const overhead = 64
	labelled := append(make([]byte, 0, overhead+len(p.URL)+len(p.Source)+len(p.Feed)+len(data)), labelMark, flags)
	for _, field := range []string{p.URL, p.Source, p.Feed, string(p.Route), string(found)} {
		labelled = appendString(labelled, field)
	}
	return append(labelled, data...), nil
}

// HasLabel reports whether data came from Labelled.
func HasLabel(data []byte) bool { return len(data) > 1 && data[0] == labelMark }

// cutLabel returns the page that a label describes, and the frame after it. Without a label, the page is nil.
func cutLabel(data []byte) (*Page, []byte, error) {
	if !HasLabel(data) {
		return nil, data, nil
	}
	flags, rest := data[1], data[2:]
	var fields [5]string
	for i := range fields {
		size, width := binary.Uvarint(rest)
		if width <= 0 || size > uint64(len(rest)-width) {
			return nil, nil, errors.New("its label is cut short")
		}
		fields[i], rest = string(rest[width:][:size]), rest[width:][size:]
	}
	var found time.Time
	err := found.UnmarshalBinary([]byte(fields[4]))
	return &Page{
		URL: fields[0], Source: fields[1], Feed: fields[2], Route: Route(fields[3]), Found: found, Backlog: flags&1 != 0, Control: flags&2 != 0,
	}, rest, err
}
