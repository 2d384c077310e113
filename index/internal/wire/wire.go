// Package wire writes and reads the numbers and strings that the index's records are made of:
// unsigned varints, and bytes behind their length.
package wire

import "encoding/binary"

// AppendInt appends a number that is not negative.
func AppendInt(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

// AppendBool appends 1 or 0.
func AppendBool(b []byte, yes bool) []byte {
	if yes {
		return append(b, 1)
	}
	return append(b, 0)
}

// AppendBytes appends data behind its length.
func AppendBytes[T string | []byte](b []byte, data T) []byte {
	return append(AppendInt(b, len(data)), data...)
}

// Reader is the unread rest of a record. Like a slice, it panics when read past its end.
type Reader []byte

// Int reads what AppendInt wrote.
func (r *Reader) Int() int {
	if first := (*r)[0]; first < 0x80 {
		*r = (*r)[1:]
		return int(first)
	}
	n, size := binary.Uvarint(*r)
	if size <= 0 {
		panic("damaged number in an index record")
	}
	*r = (*r)[size:]
	return int(n)
}

// Bytes reads what AppendBytes wrote, without a copy.
func (r *Reader) Bytes() []byte {
	n := r.Int()
	data := (*r)[:n]
	*r = (*r)[n:]
	return data
}
