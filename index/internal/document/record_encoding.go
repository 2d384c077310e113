package document

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"freshet/index/analysis"
	"freshet/index/internal/wire"
)

// A stored record is its fields one after another, as varints or as strings behind their length.
// Every search process decodes the records of all pages when it starts, so decoding allocates nothing.

// yearOne makes the zero time a zero.
var yearOne = time.Time{}.Unix()

// Append appends the stored form of the record.
func (r *Record) Append(b []byte) []byte {
	for _, field := range r.fields() {
		switch f := field.(type) {
		case *string:
			b = wire.AppendBytes(b, *f)
		case *bool:
			b = wire.AppendBool(b, *f)
		case *uint8:
			b = wire.AppendInt(b, int(*f))
		case *int:
			b = wire.AppendInt(b, *f)
		case *uint64:
			b = binary.AppendUvarint(b, *f)
		case *float32:
			b = wire.AppendInt(b, int(math.Float32bits(*f)))
		case *time.Time:
			b = wire.AppendInt(wire.AppendInt(b, int(f.Unix()-yearOne)), f.Nanosecond())
		default:
			panic("a field of Record has a type that cannot be stored")
		}
	}
	return b
}

// Decode reads what Append wrote, into a zero record. Its strings are slices of stored.
// Fields that stored lacks stay zero, and any that it has beyond ours are ignored.
func (r *Record) Decode(stored string) error {
	d := decoder{rest: stored}
	for _, field := range r.fields() {
		if d.rest == "" {
			break
		}
		switch f := field.(type) {
		case *string:
			*f = d.text()
		case *bool:
			*f = d.number() != 0
		case *uint8:
			*f = uint8(d.number())
		case *int:
			*f = int(d.number())
		case *uint64:
			*f = d.number()
		case *float32:
			*f = math.Float32frombits(uint32(d.number()))
		case *time.Time:
			*f = time.Unix(int64(d.number())+yearOne, int64(d.number())).UTC()
		}
	}
	if d.damaged || int(r.AnalyzedAs) >= analysis.NumLanguages {
		return errors.New("a page's record is damaged")
	}
	return nil
}

type decoder struct {
	rest    string
	damaged bool
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		*d = decoder{damaged: true}
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) text() (text string) {
	n := d.number()
	if n > uint64(len(d.rest)) {
		*d = decoder{damaged: true}
		return ""
	}
	text, d.rest = d.rest[:n], d.rest[n:]
	return text
}
