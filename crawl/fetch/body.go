package fetch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"

	"freshet/crawl/internal/gunzip"
	"freshet/crawl/internal/robots"
	"freshet/internal/i18n"
)

// The limits on a body, which hold before and after decompression. The larger is what the sitemap protocol allows.
const (
	maxPageBytes     = 16 << 20
	maxDocumentBytes = 50 << 20
	// So much of an error page is read, to recognise a challenge and to keep the connection.
	maxErrorBytes = freeBytes - 1
	maxCodings    = 3
)

// MayBeDocument is a lenient Request.Accept, because feeds and sitemaps are served under all kinds of types.
func MayBeDocument(contentType string) bool {
	major, _, _ := strings.Cut(strings.ToLower(contentType), "/")
	return !slices.Contains([]string{"image", "audio", "video", "font"}, major)
}

// readBody returns a response's body, decompressed. The body of an error or a redirect may be cut short, or missing.
func readBody(ctx context.Context, answer *http.Response, r Request) ([]byte, error) {
	if answer.StatusCode/100 != 2 {
		body, _ := readUpTo(ctx, answer, r.Lease, maxErrorBytes) // the status is the answer
		return body, nil
	}
	if r.robotsFor != "" {
		return readUpTo(ctx, answer, r.Lease, robots.MaxBytes) // the parser uses the part that fits
	}
	contentType := answer.Header.Get("Content-Type")
	if !r.Accept(contentType) {
		return nil, &FailedError{i18n.New("fetch.type", "type", fmt.Sprintf("%.80q", contentType)), true}
	}
	limit := int64(maxDocumentBytes)
	if strings.Contains(strings.ToLower(contentType), "html") {
		limit = maxPageBytes
	}
	if answer.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	if err := r.Lease.grow(ctx, answer.ContentLength, limit); err != nil {
		return nil, err
	}
	body, err := readUpTo(ctx, answer, r.Lease, limit)
	if int64(len(body)) > limit {
		return nil, tooLarge(limit)
	}
	return body, err
}

func tooLarge(limit int64) error {
	return &FailedError{i18n.New("fetch.too_large", "limit", limit>>20), true}
}

// readUpTo returns one byte more than limit of a longer body.
func readUpTo(ctx context.Context, answer *http.Response, lease *Lease, limit int64) ([]byte, error) {
	wire := &io.LimitedReader{R: answer.Body, N: limit + 1}
	plain, err := Decompress(wire, answer.Header.Values("Content-Encoding"))
	var body []byte
	if size := answer.ContentLength; err == nil {
		if plain != wire { // it is compressed
			size = -1
		}
		body, err = lease.readAll(ctx, plain, size, limit)
	}
	switch {
	case int64(len(body)) > limit:
		return body, nil
	case wire.N == 0:
		return nil, tooLarge(limit)
	case wire.N == limit+1 && errors.Is(err, io.EOF):
		return nil, nil // an empty body, whatever its declared coding
	}
	return body, err
}

// Decompress undoes the codings that Content-Encoding headers name.
func Decompress(r io.Reader, header []string) (_ io.Reader, err error) {
	codings := strings.FieldsFunc(strings.ToLower(strings.Join(header, ",")), func(c rune) bool { return c == ',' || c == ' ' })
	if len(codings) > maxCodings {
		return nil, &FailedError{i18n.New("fetch.compressed_often", "limit", maxCodings), true}
	}
	for _, coding := range slices.Backward(codings) {
		switch coding {
		case "gzip", "x-gzip":
			r, err = gunzip.NewReader(r)
		case "br":
			r = brotli.NewReader(r)
		case "deflate":
			r, err = inflate(r)
		case "zstd", "compress":
			err = &FailedError{i18n.New("fetch.compressed_otherwise", "coding", coding), true}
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
