package fetch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"freshet/crawl/internal/robots"
)

// The limits on a body, which hold before and after decompression. The larger is what the sitemap protocol allows.
const (
	maxPageBytes     = 16 << 20
	maxDocumentBytes = 50 << 20
	// So much of a body that we do not want is read, to keep the connection.
	maxDiscardBytes = 32 << 10
	maxCodings      = 3
)

// meter counts what is read, and ends the reading one byte past its limit.
type meter struct {
	io.LimitedReader
	limit int64
}

func newMeter(r io.Reader, limit int64) *meter {
	return &meter{io.LimitedReader{R: r, N: limit + 1}, limit}
}

func (m *meter) bytes() int64 { return m.limit + 1 - m.N }

func readBody(answer *http.Response, r Request) (body []byte, received int64, err error) {
	if answer.StatusCode/100 != 2 {
		if answer.ContentLength > 0 && answer.ContentLength <= maxDiscardBytes {
			received, _ = io.Copy(io.Discard, answer.Body)
		}
		return nil, received, nil
	}
	contentType := answer.Header.Get("Content-Type")
	limit := int64(maxDocumentBytes)
	switch {
	case r.robotsFor != "":
		limit = robots.MaxBytes
	case !r.Accept(contentType):
		return nil, 0, &FailedError{fmt.Sprintf("its type is %.80q, which Freshet does not read", contentType), true}
	case strings.Contains(strings.ToLower(contentType), "html"):
		limit = maxPageBytes
	}
	tooLarge := &FailedError{fmt.Sprintf("it is larger than %d MiB", limit>>20), true}
	if r.robotsFor == "" && answer.ContentLength > limit {
		return nil, 0, tooLarge
	}

	wire := newMeter(answer.Body, limit)
	plain, err := Decompress(wire, answer.Header.Values("Content-Encoding"))
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(plain, limit+1))
	}
	switch {
	case wire.bytes() == 0 && errors.Is(err, io.EOF): // an empty body, whatever its declared coding
		return nil, 0, nil
	case r.robotsFor != "" && int64(len(body)) > limit: // the parser uses the part that fits
		return body, wire.bytes(), nil
	case max(wire.bytes(), int64(len(body))) > limit:
		return nil, wire.bytes(), tooLarge
	}
	return body, wire.bytes(), err
}

// Decompress undoes the codings that Content-Encoding headers name.
func Decompress(r io.Reader, header []string) (_ io.Reader, err error) {
	codings := strings.FieldsFunc(strings.ToLower(strings.Join(header, ",")), func(c rune) bool { return c == ',' || c == ' ' })
	if len(codings) > maxCodings {
		return nil, &FailedError{fmt.Sprintf("it is compressed more than %d times", maxCodings), true}
	}
	for _, coding := range slices.Backward(codings) {
		switch coding {
		case "gzip", "x-gzip":
			r, err = gzip.NewReader(r)
		case "br":
			r = brotli.NewReader(r)
		case "deflate":
			r, err = inflate(r)
		case "zstd", "compress":
			err = &FailedError{"it is compressed with " + coding + ", which we did not ask for", true}
		} // Browsers ignore anything else, such as a charset named here by mistake.
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

// inflate reads deflate with the zlib wrapper that HTTP prescribes, or without, as some servers send it.
func inflate(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if head, _ := buffered.Peek(2); len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
		return zlib.NewReader(buffered)
	}
	return flate.NewReader(buffered), nil
}
