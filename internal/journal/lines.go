package journal

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/klauspost/compress/gzip"
)

// lines reads a file of the journal, plain or compressed.
type lines struct {
	io.Reader
	file   *os.File
	stamp  stamp
	zipped *gzip.Reader
}

// stamp tells whether a file has been written to.
type stamp struct{ Size, Modified int64 }

// openLines reads a plain file only up to its present size, so lines that are added later are left out.
func openLines(path string) (*lines, error) {
	f, err := os.Open(path)
	plain := err == nil
	if errors.Is(err, os.ErrNotExist) {
		f, err = os.Open(path + compressed)
	}
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	l := &lines{Reader: io.NewSectionReader(f, 0, info.Size()), file: f, stamp: stamp{info.Size(), info.ModTime().UnixNano()}}
	if plain {
		return l, nil
	}
	if l.zipped, err = gzip.NewReader(f); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	l.Reader = l.zipped
	return l, nil
}

func (l *lines) Close() error { return l.file.Close() }

func (l *lines) skip(bytes int64) (err error) {
	if plain, ok := l.Reader.(io.Seeker); ok {
		_, err = plain.Seek(bytes, io.SeekStart)
	} else if _, err = io.CopyN(io.Discard, l, bytes); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// eachLine passes visit each line with its newline, which only the last can lack. The line is valid during the call.
func eachLine(r io.Reader, visit func(line []byte) bool) error {
	buffered := bufio.NewReaderSize(r, 64<<10)
	var long []byte
	for {
		line, err := buffered.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long, line...)
			continue
		}
		if long != nil {
			line, long = append(long, line...), nil
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(line) == 0 || !visit(line) || err != nil {
			return nil
		}
	}
}

func isWhole(line []byte) bool { return line[len(line)-1] == '\n' }

// A month can have ten million lines, and this decoder takes half the time of encoding/json.
var decoding = jsonv1.FormatDurationAsNano(true)

func decode[T any](line []byte, value *T) error {
	var zero T
	*value = zero
	return json.Unmarshal(line, value, decoding)
}
