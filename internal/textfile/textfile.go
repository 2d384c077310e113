// Package textfile turns a file that an operator brings into text.
// It reads UTF-8, and UTF-16 with a byte order mark. No other encoding is guessed at.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotUTF8 is for text in another encoding, such as windows-1252.
var ErrNotUTF8 = errors.New("it is not UTF-8; save the file as UTF-8")

// NewReader applies and drops a byte order mark, and checks nothing. It is for a file
// whose records the caller judges one at a time.
func NewReader(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// Read returns all of a file as text, or an error that names the first line that is not UTF-8.
func Read(file io.Reader) (string, error) {
	text, err := io.ReadAll(transform.NewReader(NewReader(file), encoding.UTF8Validator))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return "", fmt.Errorf("line %d: %w", bytes.Count(text, []byte("\n"))+1, ErrNotUTF8)
	}
	return string(text), err
}

// readFile is Read for the file at path, which its errors name.
func readFile(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil { // a bare PathError would be taken for a fault of the data folder
		return "", fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	text, err := Read(bytes.NewReader(data))
	if err != nil {
		return "", fmt.Errorf("%s, %w", path, err)
	}
	return text, nil
}
