// Package gunzip reads gzip as browsers do: what follows the last member, such as a server's debugging output, is ignored.
package gunzip

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
)

const magic = "\x1f\x8b"

// Is reports whether data begins as gzip does.
func Is(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// NewReader returns the content of all the members at the start of r.
func NewReader(r io.Reader) (io.Reader, error) {
	source := bufio.NewReader(r)
	member, err := gzip.NewReader(source)
	if err != nil {
		return nil, err
	}
	member.Multistream(false)
	return &reader{source, member}, nil
}

// Bytes returns at most limit bytes of what a gzip file holds, and any other body as it is.
func Bytes(body []byte, limit int64) ([]byte, error) {
	if !Is(body) {
		return body, nil
	}
	r, err := NewReader(bytes.NewReader(body))
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(r, limit))
	}
	if err != nil {
		return body, fmt.Errorf("damaged gzip file: %w", err)
	}
	return body, nil
}

type reader struct {
	source *bufio.Reader
	member *gzip.Reader
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.member.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if next, _ := r.source.Peek(len(magic)); !Is(next) {
		return n, io.EOF
	}
	err = r.member.Reset(r.source)
	r.member.Multistream(false)
	return n, err
}
