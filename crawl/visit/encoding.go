package visit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// A job travels as JSON. A result is four length-prefixed parts and their checksum. The first part is JSON too, and the others are
// the bulk of its Document, which is then read without parsing: Follow, with a line for each; Words; and the packed content.
// Both ends must be the same release.

const (
	// MaxResultBytes is above what the largest sitemap, feed or page that a visit reads can come to.
	MaxResultBytes = 128 << 20
	// maxResultValues bounds the memory of a decoded result, in which two bytes of JSON may become hundreds.
	maxResultValues = 4 << 20
)

var (
	encoding   = json.JoinOptions(json.OmitZeroStructFields(true), jsonv1.FormatDurationAsNano(true), jsontext.AllowInvalidUTF8(true))
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errTooLarge = errors.New("the result of a visit is too large")
)

// EncodeJob returns a job as it is sent to another process.
func EncodeJob(job Job) ([]byte, error) { return json.Marshal(&job, encoding) }

// DecodeJob reads what EncodeJob wrote.
func DecodeJob(data []byte) (job Job, err error) {
	if err := json.Unmarshal(data, &job, encoding); err != nil {
		return Job{}, fmt.Errorf("the job is damaged: %w", err)
	}
	return job, nil
}

// EncodeResult returns a result as it is sent to another process.
func EncodeResult(r Result) ([]byte, error) {
	head, err := json.Marshal(&r, encoding)
	if err != nil {
		return nil, err
	}
	parts := [4][]byte{head}
	if doc := r.Document; doc != nil {
		parts = [...][]byte{head, []byte(strings.Join(doc.Follow, "\n")), doc.Words, doc.Content.Data}
	}
	var data []byte
	for _, part := range parts {
		data = append(binary.AppendUvarint(data, uint64(len(part))), part...)
	}
	if data = binary.BigEndian.AppendUint32(data, crc32.Checksum(data, castagnoli)); len(data) > MaxResultBytes {
		return nil, errTooLarge
	}
	return data, nil
}

// DecodeResult reads what EncodeResult wrote, and refuses what cannot have come of the job. The result keeps parts of data.
func DecodeResult(data []byte, job Job) (Result, error) {
	if len(data) > MaxResultBytes {
		return Result{}, errTooLarge
	}
	parts, ok := splitResult(data)
	if !ok {
		return Result{}, errors.New("the result of a visit is damaged or cut short")
	}
	head, follow := parts[0], parts[1]
	if bytes.Count(head, []byte(","))+bytes.Count(follow, []byte("\n")) > maxResultValues {
		return Result{}, errTooLarge
	}
	var r Result
	if err := json.Unmarshal(head, &r, encoding); err != nil {
		return Result{}, fmt.Errorf("the result of a visit is damaged: %w", err)
	}
	if doc := r.Document; doc != nil {
		if doc.Words, doc.Content.Data = parts[2], parts[3]; len(follow) > 0 {
			doc.Follow = strings.Split(string(follow), "\n")
		}
	}
	if err := r.check(job); err != nil {
		return Result{}, fmt.Errorf("the result of a visit does not fit its job: %w", err)
	}
	return r, nil
}

func splitResult(data []byte) (parts [4][]byte, ok bool) {
	end := len(data) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(data[end:]) != crc32.Checksum(data[:end], castagnoli) {
		return parts, false
	}
	rest := data[:end]
	for i := range parts {
		size, width := binary.Uvarint(rest)
		if width <= 0 || size > uint64(len(rest)-width) {
			return parts, false
		}
		parts[i], rest = rest[width:][:size:size], rest[width:][size:]
	}
	return parts, len(rest) == 0
}
