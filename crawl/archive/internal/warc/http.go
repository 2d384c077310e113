package warc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"regexp"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

	"freshet/crawl/fetch"
)

// Message is the HTTP response in a record. Its body is read only on demand.
type Message struct {
	Status int
	Header http.Header

	body      io.Reader
	truncated bool
}

// Message reads a record's HTTP header. A record that holds a bare document reads as a 200 of the record's own type,
// and a revisit without a header as a 304. net/http is too strict for what servers have really sent.
func (r Record) Message() (Message, error) {
	m := Message{Status: http.StatusOK, Header: http.Header{}, body: r.Block, truncated: r.Truncated}
	if r.Type != Response && r.Type != Revisit {
		m.Header.Set("Content-Type", r.ContentType)
		return m, nil
	}
	bounded := &io.LimitedReader{R: r.Block, N: maxHeaderBytes}
	text := bufio.NewReader(bounded)
	line, _ := text.ReadString('\n')
	switch words := strings.Fields(line); {
	case len(words) == 0 && r.Type == Revisit:
		m.Status = http.StatusNotModified
		return m, nil
	case len(words) < 2 || !strings.HasPrefix(words[0], "HTTP/"):
		return m, errors.New("it holds no HTTP response")
	default:
		m.Status, _ = strconv.Atoi(words[1])
	}
	for name := ""; ; {
		line, _ = text.ReadString('\n')
		if strings.TrimRight(line, "\r\n") == "" {
			break
		}
		if values := m.Header[name]; len(values) > 0 && (line[0] == ' ' || line[0] == '\t') {
			values[len(values)-1] += " " + strings.TrimSpace(line)
		} else if key, value, ok := strings.Cut(line, ":"); ok {
			name = http.CanonicalHeaderKey(strings.TrimSpace(key))
			m.Header.Add(name, strings.TrimSpace(value))
		}
	}
	if bounded.N == 0 && line == "" {
		return m, errors.New("its HTTP header has no end")
	}
	m.body = io.MultiReader(text, r.Block)
	return m, nil
}

// Method reads the HTTP method of a request record. It is empty if the record names none.
func (r Record) Method() string {
	start, _ := io.ReadAll(io.LimitReader(r.Block, 32)) // the block has been read whole already
	if method, _, found := strings.Cut(strings.TrimSpace(string(start)), " "); found {
		return strings.ToUpper(method)
	}
	return ""
}

var firstChunk = regexp.MustCompile(`^[0-9a-fA-F]{1,16}[ \t]*(;.*)?\r\n`)

// Body undoes chunks and compression. Many archivers have done so already and left the headers that say otherwise.
func (m Message) Body(limit int) ([]byte, error) {
	tooLarge := fmt.Errorf("it is larger than %d MiB", limit>>20)
	read := func(r io.Reader, err error) (body []byte, _ error) {
		if err == nil {
			body, err = io.ReadAll(io.LimitReader(r, int64(limit)+1))
		}
		switch {
		case len(body) > limit:
			return body, tooLarge
		case m.truncated && errors.Is(err, io.ErrUnexpectedEOF) && len(body) > 0:
			return body, nil
		case err != nil:
			return body, fmt.Errorf("its body cannot be decoded: %w", err)
		}
		return body, nil
	}
	body, err := read(m.body, nil)
	if err == nil && strings.Contains(strings.ToLower(m.Header.Get("Transfer-Encoding")), "chunked") && firstChunk.Match(body) {
		body, err = read(httputil.NewChunkedReader(bytes.NewReader(body)), nil)
	}
	codings := m.Header.Values("Content-Encoding")
	if err != nil || len(codings) == 0 || len(body) == 0 {
		return body, err
	}
	plain, err := read(decompress(body, codings))
	if kind := http.DetectContentType(body); err != nil && (strings.HasPrefix(kind, "text/") || kind == "application/pdf") {
		return body, nil
	}
	return plain, err
}

// decompress adds zstd, which a browser that makes an archive asks for and our crawler does not.
func decompress(body []byte, codings []string) (io.Reader, error) {
	if strings.EqualFold(codings[0], "zstd") {
		return zstd.NewReader(bytes.NewReader(body), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxBufferBytes))
	}
	return fetch.Decompress(bytes.NewReader(body), codings)
}
