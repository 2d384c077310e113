package workload

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"strings"
)

// Plain is what a peer is given of a page. In a file each field ends in a zero byte, so reading costs a peer next to nothing.
type Plain struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

// WritePlain writes pages for the peers.
func WritePlain(w io.Writer, pages iter.Seq[Page]) error {
	buffered := bufio.NewWriter(w)
	for p := range pages {
		for _, field := range []string{p.URL, p.Title, p.Text} {
			_, _ = buffered.WriteString(strings.ReplaceAll(field, "\x00", " ") + "\x00") // Flush reports it
		}
	}
	return buffered.Flush()
}

// ReadPlain calls take with each page that WritePlain wrote.
func ReadPlain(r io.Reader, take func(Plain) error) error {
	for buffered := bufio.NewReader(r); ; {
		var p Plain
		for _, field := range []*string{&p.URL, &p.Title, &p.Text} {
			value, err := buffered.ReadString(0)
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			*field = value[:len(value)-1]
		}
		if err := take(p); err != nil {
			return err
		}
	}
}
