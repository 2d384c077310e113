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
		err = f.flush(c)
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

// flush syncs the file, and marks it whenever it has grown by a quarter, which keeps the catalog short.
// A removal is rare and contested, so each is marked.
func (f *dayFile) flush(c *catalog) error {
	if err := f.sync(); err != nil {
		return err
	}
	last := c.marks[f.written.place].Size
	if f.written.Size < last+last/4 && time.Since(f.marked) < markEvery && f.written.Stream != (Removal{}).Stream() {
		return nil
	}
	f.marked = time.Now()
	return c.enter(f.written)
}
