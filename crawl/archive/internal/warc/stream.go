package warc

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

const gzipMagic = "\x1f\x8b\x08"

// Sniff reports whether a file is WARC, gzipped or not. It consumes nothing.
func Sniff(file *bufio.Reader) bool {
	head, _ := file.Peek(file.Size())
	if unzipped, err := gzip.NewReader(bytes.NewReader(head)); err == nil {
		head, _ = io.ReadAll(io.LimitReader(unzipped, 64))
	}
	return bytes.HasPrefix(bytes.TrimLeft(head, padding), []byte("WARC/"))
}

// members undoes gzip, which as a rule holds a record in each member. Between records it stops at a member's end,
// so that a failed checksum is blamed on the right record; and after damage it can go on with the next member.
type members struct {
	file *bufio.Reader
	// member is the current gzip member, or nil between members.
	member   io.Reader
	unzipper gzip.Reader
	// inRecord lets a read run on into the next member.
	inRecord bool
}

func (m *members) Read(p []byte) (int, error) {
	for {
		if m.member == nil {
			if !m.inRecord {
				return 0, io.EOF
			}
			if err := m.open(); err != nil {
				return 0, err
			}
		}
		n, err := m.member.Read(p)
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		if m.member = nil; n > 0 {
			return n, nil
		}
	}
}

// open begins the next member. What is not gzipped counts as one member, to the file's end.
func (m *members) open() error {
	head, err := m.file.Peek(len(gzipMagic))
	switch {
	case len(head) == 0:
		return err
	case string(head) != gzipMagic:
		m.member = m.file
		return nil
	}
	if err := m.unzipper.Reset(m.file); err != nil {
		return err
	}
	m.unzipper.Multistream(false)
	m.member = &m.unzipper
	return nil
}

// abandon skips the rest of a damaged member, up to the next gzip header.
func (m *members) abandon() error {
	m.member = nil
	return skipTo(m.file, gzipMagic)
}

// skipTo discards all that comes before a mark.
func skipTo(r *bufio.Reader, mark string) error {
	for {
		if _, err := r.Peek(len(mark)); err != nil {
			_, _ = r.Discard(r.Buffered())
			return err
		}
		ahead, _ := r.Peek(r.Buffered())
		if i := bytes.Index(ahead, []byte(mark)); i >= 0 {
			_, err := r.Discard(i)
			return err
		}
		_, _ = r.Discard(len(ahead) - len(mark) + 1)
	}
}
