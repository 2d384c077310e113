package segment

import (
	"encoding/binary"
	"errors"
	"io"

	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/internal/indexfile"
	"freshet/index/internal/wire"
)

// Doc is what is kept in memory of a page.
type Doc struct {
	document.Doc
	// Group is the same for duplicates.
	Group uint32

	body       int    // its offset in the text file
	scoredHash uint64 // only while a segment is written
}

// The pages file holds the format, the number of pages, the records of them all, the rest of each, and then the mirrors.
// Every search process reads it whole, so it is laid out to need next to no allocation.

var little = binary.LittleEndian

func (d *Doc) hashes() [4]*uint64 {
	f := &d.Fingerprint
	return [...]*uint64{&f.Name, &f.Title, &f.Heading, &f.Text}
}

func (d *Doc) numberLists() [3][]uint32 {
	return [...][]uint32{d.Lengths[:], d.Fingerprint.MinHashes[:], d.Fingerprint.Subject}
}

func writeDocs(w io.Writer, docs []Doc, mirrors []Mirror) error {
	var records []byte
	ends := make([]int, 1, 1+len(docs))
	for i := range docs {
		records = docs[i].Append(records)
		ends = append(ends, len(records))
	}
	b := wire.AppendBytes(wire.AppendInt(wire.AppendInt(nil, engine.Format), len(docs)), records)
	for i := range docs {
		if _, err := w.Write(b); err != nil {
			return err
		}
		b = docs[i].appendRest(wire.AppendInt(b[:0], ends[i+1]-ends[i]))
	}
	for _, m := range mirrors {
		b = wire.AppendInt(wire.AppendInt(b, int(m.Doc)), int(m.Original))
	}
	_, err := w.Write(b)
	return err
}

func (d *Doc) appendRest(b []byte) []byte {
	for _, n := range [...]int{int(d.Group), d.body, d.Fingerprint.Words, len(d.Fingerprint.Subject)} {
		b = wire.AppendInt(b, n)
	}
	for _, hash := range d.hashes() {
		b = little.AppendUint64(b, *hash)
	}
	for _, numbers := range d.numberLists() {
		for _, n := range numbers {
			b = little.AppendUint32(b, n)
		}
	}
	return b
}

func readDocs(path string) (docs []Doc, mirrors []Mirror, err error) {
	var mappings indexfile.Mappings
	defer func() { err = errors.Join(err, mappings.Close()) }()
	data, err := mappings.Map(path)
	if err != nil {
		return nil, nil, err
	}
	r := wire.Reader(data)
	if err := engine.CheckFormat(r.Int()); err != nil {
		return nil, nil, err
	}
	docs = make([]Doc, min(r.Int(), len(data)))
	records := string(r.Bytes())
	var spare []uint32
	for i := range docs {
		size := r.Int()
		if err := docs[i].Decode(records[:size]); err != nil {
			return nil, nil, err
		}
		records, spare = records[size:], docs[i].readRest(&r, spare)
	}
	for len(r) > 0 {
		mirrors = append(mirrors, Mirror{uint32(r.Int()), uint32(r.Int())})
	}
	return docs, mirrors, nil
}

// readRest takes the memory for the fingerprint's subject from spare, and returns what is left of that.
func (d *Doc) readRest(r *wire.Reader, spare []uint32) []uint32 {
	const spareNumbers = 1 << 14
	d.Group, d.body, d.Fingerprint.Words = uint32(r.Int()), r.Int(), r.Int()
	subject := r.Int()
	if subject > len(spare) {
		spare = make([]uint32, spareNumbers)
	}
	d.Fingerprint.Subject = spare[:subject:subject]
	rest := *r
	for _, hash := range d.hashes() {
		*hash, rest = little.Uint64(rest), rest[8:]
	}
	for _, numbers := range d.numberLists() {
		for i := range numbers {
			numbers[i], rest = little.Uint32(rest), rest[4:]
		}
	}
	*r = rest
	return spare[subject:]
}
