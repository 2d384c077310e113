package indexfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/blevesearch/vellum"
)

// A table is a file of records, then an FST from keys to the offsets of records, then the offset of that FST in eight bytes.

// FSTOptions shrinks the registry in which vellum looks for shared endings until it fits the processor's cache.
var FSTOptions = &vellum.BuilderOpts{Encoder: 1, RegistryTableSize: 1024, RegistryMRUSize: 2}

// TableWriter writes a table. It keeps its first error for Close.
type TableWriter struct {
	out    io.Writer
	offset int
	keys   *vellum.Builder
	fst    bytes.Buffer
	err    error
}

// NewTableWriter starts a table.
func NewTableWriter(out io.Writer) *TableWriter {
	w := &TableWriter{out: out}
	w.keys, w.err = vellum.New(&w.fst, FSTOptions)
	return w
}

// Append writes a record without a key, and returns its offset.
func (w *TableWriter) Append(record []byte) int {
	if w.err == nil {
		_, w.err = w.out.Write(record)
	}
	w.offset += len(record)
	return w.offset - len(record)
}

// Put writes a record under a key. Keys must come in order.
func (w *TableWriter) Put(key string, record []byte) {
	if offset := w.Append(record); w.err == nil {
		w.err = w.keys.Insert([]byte(key), uint64(offset))
	}
}

// Close writes the FST.
func (w *TableWriter) Close() error {
	if w.err == nil {
		w.err = w.keys.Close()
	}
	w.Append(binary.LittleEndian.AppendUint64(w.fst.Bytes(), uint64(w.offset)))
	return w.err
}

// Table is a table as it is read.
type Table struct {
	Records []byte
	Keys    *vellum.FST
}

// LoadTable reads what a TableWriter wrote, without a copy.
func LoadTable(file []byte) (Table, error) {
	end := len(file) - 8
	if end < 0 || binary.LittleEndian.Uint64(file[end:]) > uint64(end) {
		return Table{}, errors.New("a table of the index is cut short")
	}
	start := binary.LittleEndian.Uint64(file[end:])
	keys, err := vellum.Load(file[start:end])
	return Table{file[:start], keys}, err
}
