// Package localfile reads the files that an operator gives to `import` and `check`, and those of folders.
package localfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// MaxBytes limits a file, after gzip is undone, and a line of an import.
const MaxBytes = 64 << 20

// ErrTooLarge is for input past MaxBytes.
var ErrTooLarge = fmt.Errorf("it is larger than %d MiB", MaxBytes>>20)

// Read returns a file's content. Its errors leave it to the caller to name the file.
func Read(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, WithoutPath(err)
	}
	defer f.Close()
	return ReadOpen(f)
}

// ReadOpen is Read for an open file.
func ReadOpen(f *os.File) ([]byte, error) {
	var body bytes.Buffer
	if info, err := f.Stat(); err == nil && info.Size() > MaxBytes {
		return nil, ErrTooLarge
	} else if err == nil {
		body.Grow(int(info.Size()) + bytes.MinRead)
	}
	if _, err := body.ReadFrom(io.LimitReader(f, MaxBytes+1)); err != nil {
		return nil, WithoutPath(err)
	}
	if body.Len() > MaxBytes {
		return nil, ErrTooLarge
	}
	return body.Bytes(), nil
}

// WithoutPath strips the file's name from an error, for a message that has it already.
func WithoutPath(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err
	}
	return err
}
