// Package zapfile writes a Bleve segment, in zap's format 17, from postings that are already inverted.
//
// Bleve's own writer takes whole documents, inverts them again and then merges what it wrote, which
// was two fifths of a build. This one streams. Segments are read only through Bleve's own code.
package zapfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	api "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum"
	zapx "github.com/blevesearch/zapx/v17"

	"freshet/index/internal/indexfile"
	"freshet/index/internal/wire"
)

const (
	version = 17
	// In this chunk mode a term's counts are cut into runs of about chunkPostings.
	chunkMode     = 1026
	chunkPostings = 1024
	noDocValues   = math.MaxUint64
)

// Postings lists the documents that hold a term in one field, in order, with the
// number of its occurrences and the field's length in each.
type Postings struct{ Docs, Counts, Lengths []uint32 }

// Add appends a document.
func (p *Postings) Add(doc, count, length uint32) {
	p.Docs, p.Counts, p.Lengths = append(p.Docs, doc), append(p.Counts, count), append(p.Lengths, length)
}

// Reset empties the postings and keeps their memory.
func (p *Postings) Reset() { p.Docs, p.Counts, p.Lengths = p.Docs[:0], p.Counts[:0], p.Lengths[:0] }

// Writer writes one segment. It keeps its first error for Close.
type Writer struct {
	out    io.Writer
	offset int
	crc    uint32
	err    error

	fields                  []*field // _id first
	docs                    int
	storedIndex, fieldIndex int

	record, counts []byte
	bitmap         roaring.Bitmap
	serialized     bytes.Buffer
}

type field struct {
	name    string
	options api.FieldIndexingOptions
	terms   *vellum.Builder
	fst     bytes.Buffer
}

// NewWriter starts a segment of documents whose ids are in order, with fields that are indexed but not stored.
func NewWriter(out io.Writer, ids, fields []string) (_ *Writer, err error) {
	w := &Writer{out: out, docs: len(ids)}
	for _, name := range slices.Concat([]string{"_id"}, fields) {
		f := &field{name: name, options: api.IndexField}
		if f.terms, err = vellum.New(&f.fst, indexfile.FSTOptions); err != nil {
			return nil, err
		}
		w.fields = append(w.fields, f)
	}
	w.fields[0].options |= api.StoreField

	var index []byte
	for doc, id := range ids {
		const noFields = "\x00" // as Snappy packs nothing
		meta := wire.AppendInt(nil, len(id))
		record := wire.AppendInt(wire.AppendInt(nil, len(meta)), len(id)+len(noFields))
		index = binary.BigEndian.AppendUint64(index, uint64(w.write(slices.Concat(record, meta, []byte(id+noFields)))))
		w.insert(w.fields[0], []byte(id), zapx.FSTValEncode1Hit(uint64(doc), 1))
	}
	const nestedDocuments = 0
	w.storedIndex = w.write(append(index, nestedDocuments))
	return w, w.err
}

// write returns the offset at which it put the data.
func (w *Writer) write(data []byte) int {
	if w.err == nil {
		_, w.err = w.out.Write(data)
	}
	w.offset, w.crc = w.offset+len(data), crc32.Update(w.crc, crc32.IEEETable, data)
	return w.offset - len(data)
}

func (w *Writer) insert(f *field, term []byte, value uint64) {
	if w.err == nil {
		w.err = f.terms.Insert(term, value)
	}
}

// Add writes the postings of a term in one of the fields that NewWriter was given. Each field's terms must come in order.
func (w *Writer) Add(field int, term []byte, p *Postings) {
	switch f := w.fields[1+field]; {
	case len(p.Docs) == 0:
	case len(p.Docs) == 1 && p.Counts[0] == 1:
		w.insert(f, term, zapx.FSTValEncode1Hit(uint64(p.Docs[0]), uint64(p.Lengths[0])))
	default:
		w.insert(f, term, uint64(w.writeDocs(p.Docs, w.writeCounts(p))))
	}
}

// writeCounts writes the number of chunks, the end of each, and the chunks.
func (w *Writer) writeCounts(p *Postings) (offset int) {
	span := w.docs / (len(p.Docs)/chunkPostings + 1)
	chunks := (w.docs-1)/span + 1
	w.record, w.counts = wire.AppendInt(w.record[:0], chunks), w.counts[:0]
	for chunk, i := 1, 0; chunk <= chunks; chunk++ {
		for ; i < len(p.Docs) && int(p.Docs[i]) < chunk*span; i++ {
			// The lowest bit would announce locations.
			w.counts = wire.AppendInt(wire.AppendInt(w.counts, int(p.Counts[i])<<1), int(p.Lengths[i]))
		}
		w.record = wire.AppendInt(w.record, len(w.counts))
	}
	w.record = append(w.record, w.counts...)
	return w.write(w.record)
}

func (w *Writer) writeDocs(docs []uint32, counts int) (offset int) {
	const noLocations = 0
	w.bitmap.Clear()
	w.bitmap.AddMany(docs)
	w.bitmap.RunOptimize()
	w.serialized.Reset()
	_, _ = w.bitmap.WriteTo(&w.serialized) // a Buffer takes anything
	w.record = wire.AppendBytes(append(wire.AppendInt(w.record[:0], counts), noLocations), w.serialized.Bytes())
	return w.write(w.record)
}

// Close writes each field's dictionary and description, the index of the fields, and the footer.
func (w *Writer) Close() error {
	big := binary.BigEndian
	index := wire.AppendInt(nil, len(w.fields))
	for _, f := range w.fields {
		w.err = errors.Join(w.err, f.terms.Close())
		dictionary := w.write(wire.AppendBytes(nil, f.fst.Bytes()))
		section := w.write(wire.AppendInt(binary.AppendUvarint(binary.AppendUvarint(nil, noDocValues), noDocValues), dictionary))
		const sections = 1
		about := append(wire.AppendInt(wire.AppendBytes(nil, f.name), int(f.options)), sections)
		about = big.AppendUint64(big.AppendUint16(about, zapx.SectionInvertedTextIndex), uint64(section))
		index = big.AppendUint64(index, uint64(w.write(about)))
	}
	w.fieldIndex = w.write(index)
	footer, err := binary.Append(nil, big, struct {
		WriterIDLength                uint32
		Docs, StoredIndex, FieldIndex uint64
		ChunkMode, Version            uint32
	}{0, uint64(w.docs), uint64(w.storedIndex), uint64(w.fieldIndex), chunkMode, version})
	w.write(footer)
	w.write(big.AppendUint32(nil, w.crc))
	return errors.Join(w.err, err)
}

// Load reads the bytes that a closed Writer wrote, for a segment that has no file.
func (w *Writer) Load(written []byte) (segment.Segment, error) {
	return zapx.InitSegmentBase(written, w.crc, chunkMode, uint64(w.docs), uint64(w.storedIndex), uint64(w.fieldIndex), nil, &segment.Stats{})
}
