package journal

import (
	"errors"
	"hash/crc32"
	"io"
	"time"
)

// markEvery is the longest that flushed lines go unmarked while a stream is busy.
const markEvery = time.Hour

// dayFile is the file that a stream is writing.
type dayFile struct {
	*lineFile
	// written goes on from the catalog's mark and not from the file, so that new lines never cover up a loss.
	written mark
	marked  time.Time
}

func openDayFile(dir string, at place, c *catalog) (*dayFile, error) {
	if err := expand(at.path(dir)); err != nil {
		return nil, err
	}
	l, err := openLineFile(at.path(dir))
	if err != nil {
		return nil, err
	}
	f := &dayFile{lineFile: l, written: c.marks[at]}
	f.written.place = at
	if unmarked := l.size - f.written.Size; unmarked > 0 { // a process ended without closing the file
		l.dirty = true
		_, err = io.Copy(&f.written, io.NewSectionReader(l.f, f.written.Size, unmarked))
	}
	if err == nil {
		err = f.sync()
	}
	if err == nil {
		err = f.record(c, f.written)
	}
	if err != nil {
		return nil, errors.Join(err, l.close())
	}
	return f, nil
}

// Write extends the mark over more bytes.
func (m *mark) Write(data []byte) (int, error) {
	m.Size, m.CRC = m.Size+int64(len(data)), crc32.Update(m.CRC, crc32.IEEETable, data)
	return len(data), nil
}

func (f *dayFile) append(lines []byte) error {
	added, err := f.lineFile.append(lines)
	_, _ = f.written.Write(added)
	return err
}

// record marks what has been flushed whenever that has grown by a quarter, which keeps the catalog short.
// A removal is rare and contested, so each is marked.
func (f *dayFile) record(c *catalog, flushed mark) error {
	last := c.marks[flushed.place].Size
	if flushed.Size < last+last/4 && time.Since(f.marked) < markEvery && flushed.Stream != (Removal{}).Stream() {
		return nil
	}
	f.marked = time.Now()
	return c.enter(flushed)
}
