package segment

import (
	"io"
	"time"

	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/internal/wire"
)

// analyzedPage is a page of a batch.
type analyzedPage struct {
	document.Doc
	body       int // its offset in the batch's Bodies
	scoredHash uint64
}

// pagesWriter writes a pages file from batches that come in any order. It keeps its first error for close.
type pagesWriter struct {
	out     io.Writer
	written int
	err     error

	rows        [][]byte // by batch
	kindNumbers map[Kind]uint32
	kinds       []byte
	record      []byte
}

func newPagesWriter(out io.Writer, batches int) *pagesWriter {
	w := &pagesWriter{out: out, rows: make([][]byte, batches), kindNumbers: map[Kind]uint32{}}
	w.write(wire.AppendInt(nil, engine.Format))
	return w
}

func (w *pagesWriter) write(b []byte) {
	if w.written += len(b); w.err == nil {
		_, w.err = w.out.Write(b)
	}
}

// add writes the entries of a batch, whose bodies start at an offset of the text file.
func (w *pagesWriter) add(batch int, pages []analyzedPage, bodies int) {
	rows, entry := make([]byte, 0, len(pages)*rowBytes), []byte{}
	for i := range pages {
		p := &pages[i]
		rows = little.AppendUint32(little.AppendUint64(rows, uint64(w.written)), w.kindNumber(&p.Record))
		for _, length := range p.Lengths {
			rows = little.AppendUint32(rows, length)
		}
		rows = append(little.AppendUint32(appendTime(rows, p.Published), uint32(len(p.URL))), byte(p.Linked))
		entry = w.appendEntry(entry[:0], p, bodies)
		w.write(entry)
	}
	w.rows[batch] = rows
}

func (w *pagesWriter) kindNumber(r *document.Record) uint32 {
	kind := kindOf(r)
	number, ok := w.kindNumbers[kind]
	if !ok {
		sample := document.Record{URL: kind.Host, UnavailableAfter: r.UnavailableAfter}
		kind.fill(&sample)
		number = uint32(len(w.kindNumbers))
		w.kindNumbers[kind], w.kinds = number, wire.AppendBytes(w.kinds, sample.Append(nil))
	}
	return number
}

func (w *pagesWriter) appendEntry(b []byte, p *analyzedPage, bodies int) []byte {
	rest := p.Record // less what is stored elsewhere
	rest.URL, rest.Published, rest.Linked = "", time.Time{}, 0
	new(Kind).fill(&rest)
	new(Standing).fill(&rest)
	w.record = rest.Append(w.record[:0])
	b = wire.AppendInt(wire.AppendBytes(wire.AppendBytes(b, p.URL), w.record), bodies+p.body)

	f := &p.Fingerprint
	b = little.AppendUint64(b, p.scoredHash)
	for _, hash := range hashesOf(f) {
		b = little.AppendUint64(b, *hash)
	}
	for _, hash := range f.MinHashes {
		b = little.AppendUint32(b, hash)
	}
	b = wire.AppendInt(wire.AppendInt(b, f.Words), len(f.Subject))
	for _, word := range f.Subject {
		b = little.AppendUint32(b, word)
	}
	return b
}

func (w *pagesWriter) close() error {
	trailer := little.AppendUint64(little.AppendUint64(nil, uint64(w.written)), uint64(w.written+len(w.kinds)))
	w.write(w.kinds)
	for _, rows := range w.rows {
		w.write(rows)
	}
	w.write(trailer)
	return w.err
}
