package journal

import (
	"errors"
	"hash/crc32"
	"io"
	"time"
)

// checkpointEvery is the longest that flushed lines go without a checkpoint while a stream is busy.
const checkpointEvery = time.Hour

// dayFile is the file that a stream is writing.
type dayFile struct {
	*lineFile
	// written continues from the catalog's checkpoint, not from the file's real size, so that new lines never hide a loss.
	written      checkpoint
	checkpointed time.Time
}

func openDayFile(dir string, at fileID, c *catalog) (*dayFile, error) {
	if err := expand(at.path(dir)); err != nil {
		return nil, err
	}
	l, err := openLineFile(at.path(dir))
	if err != nil {
		return nil, err
	}
	f := &dayFile{lineFile: l, written: c.checkpoints[at]}
	f.written.fileID = at
	if unmarked := l.size - f.written.Size; unmarked > 0 { // a process ended without closing the file
		l.dirty = true
		_, err = io.Copy(&f.written, io.NewSectionReader(l.f, f.written.Size, unmarked))
	}
	if err == nil {
		err = f.sync()
	}
	if err == nil {
		err = f.checkpointIfDue(c, f.written)
	}
	if err != nil {
		return nil, errors.Join(err, l.close())
	}
	return f, nil
}

// Write extends the checkpoint over more bytes.
func (m *checkpoint) Write(data []byte) (int, error) {
	m.Size, m.CRC = m.Size+int64(len(data)), crc32.Update(m.CRC, crc32.IEEETable, data)
	return len(data), nil
}

func (f *dayFile) append(lines []byte) error {
	added, err := f.lineFile.append(lines)
	_, _ = f.written.Write(added)
	return err
}

// checkpointIfDue records a checkpoint whenever the file has grown by a quarter, which keeps the catalog short.
// Removals are rare and may be disputed, so each gets one.
func (f *dayFile) checkpointIfDue(c *catalog, flushed checkpoint) error {
	last := c.checkpoints[flushed.fileID].Size
	if flushed.Size < last+last/4 && time.Since(f.checkpointed) < checkpointEvery && flushed.Stream != (Removal{}).Stream() {
		return nil
	}
	f.checkpointed = time.Now()
	return c.record(flushed)
}
