package warc

import (
	"bufio"
	"io"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/nlnwa/gowarc/v3"
)

// Writer writes WARC 1.1.
type Writer struct {
	file *bufio.Writer
	// zipper is nil for a plain file.
	zipper *gzip.Writer
	info   string
}

// NewWriter begins a file with a warcinfo record of the given fields. Zipped, each record is a gzip member, as indexers need.
func NewWriter(file io.Writer, zipped bool, fields string) (w *Writer, err error) {
	w = &Writer{file: bufio.NewWriterSize(file, 64<<10)}
	if zipped {
		w.zipper = gzip.NewWriter(nil)
	}
	info, err := w.build(gowarc.Warcinfo, gowarc.ApplicationWarcFields, []byte(fields), time.Now())
	if err != nil {
		return nil, err
	}
	w.info = "<" + info.RecordId() + ">"
	return w, w.write(info)
}

// Convert writes the text that was made from a document as a conversion record, after a metadata record about it.
func (w *Writer) Convert(url string, date time.Time, text, metadataType string, metadata []byte) error {
	about := [][2]string{{gowarc.WarcTargetURI, url}, {gowarc.WarcWarcinfoID, w.info}}
	conversion, err := w.build(Conversion, "text/plain; charset=utf-8", []byte(text), date, about...)
	if err != nil {
		return err
	}
	about = append(about, [2]string{gowarc.WarcRefersTo, "<" + conversion.RecordId() + ">"})
	description, err := w.build(Metadata, metadataType, metadata, date, about...)
	if err != nil {
		_ = conversion.Close()
		return err
	}
	if err := w.write(description); err != nil {
		_ = conversion.Close()
		return err
	}
	return w.write(conversion)
}

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.file.Flush() }

func (w *Writer) build(kind Type, contentType string, block []byte, date time.Time, fields ...[2]string) (gowarc.WarcRecord, error) {
	// SHA-1 in base 32 is the digest that every reader can check.
	b := gowarc.NewRecordBuilder(kind, gowarc.WithSkipParseBlock(), gowarc.WithAddMissingDigest(true),
		gowarc.WithDefaultDigestAlgorithm("sha1"), gowarc.WithBufferMaxMemBytes(int64(len(block))+1))
	b.AddWarcHeaderTime(gowarc.WarcDate, date.UTC())
	for _, field := range fields {
		b.AddWarcHeader(field[0], field[1])
	}
	b.AddWarcHeader(gowarc.ContentType, contentType)
	if _, err := b.Write(block); err != nil {
		return nil, err
	}
	record, _, err := b.Build()
	return record, err
}

func (w *Writer) write(record gowarc.WarcRecord) error {
	defer record.Close()
	if w.zipper == nil {
		_, _, err := gowarc.NewMarshaler().Marshal(w.file, record, 0)
		return err
	}
	w.zipper.Reset(w.file)
	if _, _, err := gowarc.NewMarshaler().Marshal(w.zipper, record, 0); err != nil {
		return err
	}
	return w.zipper.Close()
}
