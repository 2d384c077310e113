package journal

import (
	"errors"
	"os"
	"path/filepath"

	"freshet/internal/atomicfile"
)

// lineFile is an append-only file in which a failed write never spoils the next line.
type lineFile struct {
	f     *os.File
	size  int64
	torn  bool // the file ends in the middle of a line
	dirty bool
}

func openLineFile(path string) (*lineFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	l := &lineFile{f: f}
	info, err := f.Stat()
	switch {
	case err != nil:
	case info.Size() == 0:
		err = atomicfile.Sync(filepath.Dir(path))
	default:
		var last [1]byte
		_, err = f.ReadAt(last[:], info.Size()-1)
		l.size, l.torn = info.Size(), last[0] != '\n'
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return l, nil
}

// append returns the bytes that it added.
func (l *lineFile) append(lines []byte) ([]byte, error) {
	if l.torn {
		lines = append([]byte{'\n'}, lines...)
	}
	if _, err := l.f.Write(lines); err != nil {
		// A full disk takes part of a write; what was not acknowledged must not stay as half a line.
		return nil, errors.Join(err, l.f.Truncate(l.size))
	}
	l.size += int64(len(lines))
	l.torn, l.dirty = false, true
	return lines, nil
}

func (l *lineFile) sync() error {
	if !l.dirty {
		return nil
	}
	err := l.f.Sync()
	l.dirty = err != nil
	return err
}

func (l *lineFile) close() error { return errors.Join(l.sync(), l.f.Close()) }

// replaced reports whether the file has been deleted or replaced since it was opened.
func (l *lineFile) replaced() bool {
	ours, err := l.f.Stat()
	if err != nil {
		return true
	}
	there, err := os.Stat(l.f.Name())
	return err != nil || !os.SameFile(ours, there)
}
