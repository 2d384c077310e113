// Package warc reads and writes web archives (ISO 28500), and keeps the library that parses them to itself.
// Damage costs the records that it touches, and is always reported.
package warc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"regexp"
	"strings"
	"time"

	"github.com/nlnwa/gowarc/v3"
)

const (
	maxHeaderBytes = 256 << 10
	// A larger record passes through a temporary file.
	maxBufferBytes = 8 << 20
	padding        = "\r\n\t \x00\ufeff"
)

// Type is a record's WARC-Type.
type Type = gowarc.RecordType

// The types that may hold a page, and the request that one answers.
const (
	Request    = gowarc.Request
	Response   = gowarc.Response
	Resource   = gowarc.Resource
	Revisit    = gowarc.Revisit
	Conversion = gowarc.Conversion
	Metadata   = gowarc.Metadata
)

// Record is one record of a file.
type Record struct {
	// Number counts from 1.
	Number           int
	Type             Type
	URL, ContentType string
	// ID names the record, and ConcurrentTo the others of the same capture.
	ID           string
	ConcurrentTo []string
	// Date is zero if the record has none.
	Date time.Time
	// Digest is the payload's digest, by which a revisit names its original.
	Digest string
	// Truncated says that the archiver kept only the beginning, and Segmented that the rest is in other records.
	Truncated, Segmented bool
	// Block can be read until the next record is asked for.
	Block io.Reader
}

var (
	errCutShort  = errors.New("the file is cut short here; copy it again")
	errNoRecord  = errors.New("no record begins where one should; that part of the file is left out")
	errBadDigest = errors.New("it does not match its checksum, so it is left out")
	errBadLength = errors.New("it does not end where its Content-Length says, so it is left out; was the file copied as text?")
)

// Records yields each record of a file. One that comes with an error has only its Number, and perhaps its URL.
func Records(file *bufio.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		r := reader{source: members{file: file}, parser: gowarc.NewUnmarshaler(
			gowarc.WithSkipParseBlock(), gowarc.WithBufferMaxMemBytes(maxBufferBytes))}
		r.text = bufio.NewReaderSize(&r.source, maxHeaderBytes)
		for number, failing := 1, false; ; {
			parsed, err := r.next()
			if parsed == nil && errors.Is(err, io.EOF) {
				return
			}
			record := Record{Number: number}
			if parsed != nil {
				record = describe(parsed, number, r.target)
			}
			if err == nil {
				record.Block, err = parsed.Block().RawBytes()
			}
			more := true
			if parsed != nil || !failing { // the errors on the way to the next record are reported as one
				more, number = yield(record, err), number+1
			}
			if parsed != nil {
				_ = parsed.Close()
			}
			if _, unreadable := errors.AsType[*fs.PathError](err); !more || unreadable || (err != nil && !r.recover()) {
				return
			}
			failing = err != nil
		}
	}
}

type reader struct {
	source members
	text   *bufio.Reader
	parser gowarc.Unmarshaler
	// target is the URL of the latest record.
	target string
}

// next returns io.EOF after the last record. With another error it returns as much of the record as there was.
func (r *reader) next() (gowarc.WarcRecord, error) {
	r.source.inRecord = true
	if err := r.skipPadding(); err != nil {
		return nil, explain(err)
	}
	if err := r.awaitHeader(); err != nil {
		return nil, explain(err)
	}
	parsed, _, warnings, err := r.parser.Unmarshal(r.text)
	if err != nil {
		return nil, explain(noEOF(err))
	}
	r.source.inRecord = false
	after := r.skipPadding()
	if after != nil && !errors.Is(after, io.EOF) {
		return parsed, explain(after)
	}
	for _, warning := range warnings {
		if _, short := errors.AsType[*gowarc.ContentLengthError](warning); short {
			return parsed, errCutShort
		}
		// Archivers disagree on what a payload's digest covers, and on a revisit's block.
		if _, wrong := errors.AsType[*gowarc.DigestError](warning); wrong && strings.HasPrefix(warning.Error(), "block") && parsed.Type() != Revisit {
			return parsed, errBadDigest
		}
	}
	if ahead, _ := r.text.Peek(1); after == nil && ahead[0] != 'W' {
		return parsed, errBadLength
	}
	return parsed, nil
}

func (r *reader) skipPadding() error {
	for {
		ahead, err := r.text.Peek(1)
		if err != nil || strings.IndexByte(padding, ahead[0]) < 0 {
			return err
		}
		_, _ = r.text.Discard(1)
	}
}

// awaitHeader returns once a whole header is in the buffer. The library would read one of any length.
func (r *reader) awaitHeader() error {
	for {
		ahead, _ := r.text.Peek(r.text.Buffered())
		end := -1
		if at := blankLine.FindIndex(ahead); at != nil {
			end = at[0]
		}
		if len(ahead) >= len("WARC/") && !bytes.HasPrefix(ahead, []byte("WARC/")) || len(ahead) == maxHeaderBytes && end < 0 {
			_, _ = r.text.Discard(1)
			return errNoRecord
		}
		if end >= 0 && len(ahead) >= len("WARC/") {
			r.target = ""
			if found := targetField.FindSubmatch(ahead[:end]); found != nil {
				r.target = strings.Trim(string(found[1]), "<> \t\r")
			}
			return nil
		}
		if _, err := r.text.Peek(len(ahead) + 1); err != nil {
			_, _ = r.text.Discard(len(ahead))
			return noEOF(err)
		}
	}
}

var (
	blankLine = regexp.MustCompile(`\n\r?\n`)
	// The library blanks a URL in angle brackets, which is how wget writes them.
	targetField = regexp.MustCompile(`(?i)\nWARC-Target-URI:(.*)`)
)

// recover moves on to the next record after an error, and reports whether there may be one.
func (r *reader) recover() bool {
	r.source.inRecord = false
	if err := skipTo(r.text, "WARC/1."); err == nil {
		return true
	}
	return r.source.abandon() == nil
}

func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func explain(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errCutShort
	case errors.Is(err, io.EOF) || errors.Is(err, errNoRecord):
		return err
	}
	return fmt.Errorf("it cannot be read (%w), so it is left out, and perhaps its neighbour too", err)
}

func describe(parsed gowarc.WarcRecord, number int, url string) Record {
	header := parsed.WarcHeader()
	date, _ := parsed.Date()
	return Record{
		Number: number, Type: parsed.Type(), Date: date, URL: url,
		ID: header.Get(gowarc.WarcRecordID), ConcurrentTo: header.GetAll(gowarc.WarcConcurrentTo),
		ContentType: header.Get(gowarc.ContentType), Digest: header.Get(gowarc.WarcPayloadDigest),
		Truncated: header.Has(gowarc.WarcTruncated), Segmented: header.Has(gowarc.WarcSegmentNumber),
	}
}
