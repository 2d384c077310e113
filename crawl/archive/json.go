package archive

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"freshet/crawl/internal/localfile"
	"freshet/internal/parallel"
	"freshet/internal/textfile"
)

// A jsonRecord is one page's JSON, or why the rest of a file cannot be read.
type jsonRecord struct {
	place string
	data  []byte
	err   error
}

// readLines reads pages in JSON Lines, gzipped or not, on all cores. It also takes
// what JSON tools write by default: one array, or objects that span lines.
func readLines(name string, file io.Reader) iter.Seq[Item] {
	return parallel.Map(jsonRecords(name, file), importAhead, func(r jsonRecord) Item {
		if r.err != nil {
			return Item{Place: r.place, Err: r.err}
		}
		record, err := parseRecord(r.data)
		if err != nil {
			return Item{Place: r.place, Err: err}
		}
		in := pageItem(r.place, record.url, record.content)
		in.Unread, in.Collection = record.unread, record.collection
		return in
	})
}

func jsonRecords(name string, file io.Reader) iter.Seq[jsonRecord] {
	return func(yield func(jsonRecord) bool) {
		text, err := openText(file)
		if err == nil {
			head, _ := text.Peek(256)
			switch head = bytes.TrimSpace(head); {
			case bytes.HasPrefix(head, []byte("[")) && bytes.HasPrefix(bytes.TrimSpace(head[1:]), []byte("{")):
				err = splitValues(name, text, true, yield)
			case bytes.HasPrefix(head, []byte("{\n")) || bytes.HasPrefix(head, []byte("{\r")):
				err = splitValues(name, text, false, yield)
			case bytes.HasPrefix(head, []byte("<")) || bytes.HasPrefix(head, []byte("%PDF-")) || bytes.ContainsRune(head, 0):
				err = errors.New("this is not JSON Lines; to import HTML or PDF files, give their folder and --url")
			default:
				err = splitLines(name, text, yield)
			}
		}
		if err != nil {
			yield(jsonRecord{place: name, err: localfile.WithoutPath(err)})
		}
	}
}

func openText(file io.Reader) (*bufio.Reader, error) {
	raw := bufio.NewReader(file)
	file = raw
	if magic, _ := raw.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return nil, err
		}
		file = unzipped
	}
	return bufio.NewReader(textfile.NewReader(file)), nil
}

func splitLines(name string, text io.Reader, yield func(jsonRecord) bool) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 1<<20), localfile.MaxBytes)
	lines.Split(scanAnyLine)
	number := 0
	for lines.Scan() {
		number++
		// Joined files have a byte order mark in the middle, and pasted lines a comma at the end.
		line := bytes.Trim(lines.Bytes(), "\ufeff\x1a\x1e\u00a0, \t")
		if len(line) == 0 || line[0] == '#' || bytes.HasPrefix(line, []byte("//")) || bytes.HasPrefix(line, []byte("```")) {
			continue
		}
		if !yield(jsonRecord{place: fmt.Sprintf("%s, line %d", name, number), data: bytes.Clone(line)}) {
			return nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("stopped at line %d: %w", number+1, localfile.ErrTooLarge)
	} else if lines.Err() != nil {
		return fmt.Errorf("stopped after line %d: %w", number, localfile.WithoutPath(lines.Err()))
	}
	return nil
}

// scanAnyLine is bufio.ScanLines, with a lone CR ending a line too.
func scanAnyLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	if advance == 0 && len(data) > 0 {
		line = data[:len(data)-1] // a CR at the very end may yet be followed by LF
	}
	if end := bytes.IndexByte(line, '\r'); end >= 0 {
		return end + 1, line[:end], nil
	}
	if advance == 0 {
		return 0, nil, err
	}
	return advance, line, err
}

func splitValues(name string, text io.Reader, inArray bool, yield func(jsonRecord) bool) error {
	values := json.NewDecoder(text)
	if inArray {
		_, _ = values.Token() // the bracket, which the caller has seen
	}
	for number := 1; values.More(); number++ {
		var data json.RawMessage
		if err := values.Decode(&data); err != nil {
			return fmt.Errorf("stopped at object %d, which is not valid JSON: %w", number, err)
		}
		if !yield(jsonRecord{place: fmt.Sprintf("%s, object %d", name, number), data: data}) {
			return nil
		}
	}
	if inArray {
		if _, err := values.Token(); err != nil {
			return errors.New("the array has no end; the file may be cut short")
		}
	}
	if _, err := values.Token(); !errors.Is(err, io.EOF) {
		return errors.New("what follows the last page was not read; write one JSON object a line")
	}
	return nil
}
