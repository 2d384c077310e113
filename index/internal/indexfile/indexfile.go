// Package indexfile writes the files of an index, and maps them into memory.
package indexfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/blevesearch/mmap-go"
	"golang.org/x/sys/unix"
)

// Write creates a file and has fill write it through a buffer. Whoever seals the version syncs it.
func Write(path string, fill func(io.Writer) error) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(f, 1<<16)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	return errors.Join(err, f.Close())
}

// Mappings holds mapped files until Close. The zero value is ready for use.
type Mappings []mmap.MMap

// Map returns a file's bytes, which stay readable if it is renamed or deleted.
func (m *Mappings) Map(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || info.Size() == 0 {
		return nil, err
	}
	data, err := mmap.Map(f, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", path, err)
	}
	*m = append(*m, data)
	return data, nil
}

// Release gives back the memory of what has been read of the files. They stay mapped, and are read again as needed.
func (m Mappings) Release() {
	for _, data := range m {
		_ = unix.Madvise(data, unix.MADV_DONTNEED) // a refusal costs only memory
	}
}

// Close unmaps the files. Nothing may read them afterwards.
func (m *Mappings) Close() (err error) {
	for _, data := range *m {
		err = errors.Join(err, data.Unmap())
	}
	*m = nil
	return err
}
