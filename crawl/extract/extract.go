// Package extract reads a fetched HTML page, PDF or text file: what it says, where it links and
// what it asks of crawlers. It makes no requests.
package extract

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"freshet/crawl/extract/directives"
	"freshet/crawl/internal/panics"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// A document past one of these is refused. The HTML parser adds its own: 512 levels of nesting.
const (
	maxLinks     = 50_000
	maxTextBytes = 8 << 20
	maxParseTime = 10 * time.Second
	maxTreeBytes = 256 << 20
	maxDepthSum  = 20_000_000 // a million nodes, twenty levels deep
	maxPDFPages  = 5_000
	maxPDFTime   = 30 * time.Second
)

// Longer values are cut to these many bytes.
const (
	maxTitle       = 500
	maxDescription = 1000
	maxAnchor      = 200
)

// Input is a document as it was fetched.
type Input struct {
	// URL is the address after redirects.
	URL string
	// Header may be nil; the type is then told from the body and the URL.
	Header http.Header
	Body   []byte
	// Agent is our product token, for the rules that address one bot.
	Agent string
	Options
}

// Options are a source's settings for reading its documents.
type Options struct {
	// Select and Omit are CSS selectors: for the main text, and for what to leave out of it.
	Select string `json:"select,omitempty"`
	Omit   string `json:"omit,omitempty"`
}

// Document is what was read. All its URLs are in normal form.
type Document struct {
	page.Content
	NoIndex, NoFollow bool
	// Canonical is the address that the page claims, on any host. Claims that conflict give none.
	Canonical string
	Refresh   *Refresh
	Feeds     []FeedLink
	Sitemaps  []string
	// Related are the translations and neighbouring pages that the head names. They are followed, but pass no rank.
	Related []string
	// Verification holds the contents of the freshet-verification meta tags in the head.
	Verification []string
}

// Refresh is a redirect to another URL by meta tag or Refresh header.
type Refresh struct {
	URL   string
	Delay time.Duration
}

// FeedLink is a feed that a page announces.
type FeedLink struct {
	URL, Title string
}

// Read reads a document, or says why it cannot. It is safe for concurrent use.
func Read(ctx context.Context, in Input) (_ Document, err error) {
	defer panics.Catch(&err)
	if err := ctx.Err(); err != nil {
		return Document{}, err
	}
	base, err := weburl.NewBase(in.URL)
	if err != nil {
		return Document{}, fmt.Errorf("the document's address: %w", err)
	}
	kind, err := typeOf(in)
	if err != nil {
		return Document{}, err
	}
	r := reader{in: in, base: base, robots: directives.FromHeader(in.Header, in.Agent)}
	r.doc.Type = kind
	r.declaredLang = in.Header.Get("Content-Language")
	r.addRefresh(in.Header.Get("Refresh"))
	for _, target := range directives.Canonicals(in.Header) {
		r.addCanonical(target)
	}
	switch kind {
	case page.HTML:
		err = r.readHTML(ctx)
	case page.PDF:
		err = r.readPDF(ctx)
	case page.Text:
		r.readText()
	}
	if err != nil {
		return Document{}, err
	}
	return r.finish()
}

// Readable reports whether a body of this Content-Type is worth downloading.
func Readable(contentType string) bool {
	_, ok := types[mediaType(contentType)]
	return ok
}

// The media types that we read. Those without a page type say nothing, so the body decides.
var types = map[string]page.Type{
	"text/html": page.HTML, "application/xhtml+xml": page.HTML,
	"application/pdf": page.PDF, "application/x-pdf": page.PDF,
	"text/plain": page.Text, "text/markdown": page.Text, "text/x-markdown": page.Text,
	"": "", "application/octet-stream": "", "binary/octet-stream": "",
}

// IsPDF reports whether a body is a PDF, whatever its label says.
func IsPDF(body []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(body), []byte("%PDF-")) }

func mediaType(contentType string) string {
	if end := strings.IndexAny(contentType, ";,"); end >= 0 {
		contentType = contentType[:end]
	}
	return strings.ToLower(strings.TrimSpace(contentType))
}

func typeOf(in Input) (page.Type, error) {
	stated := mediaType(in.Header.Get("Content-Type"))
	kind, ok := types[stated]
	switch {
	case !ok:
		return "", fmt.Errorf("%q is not HTML, PDF or plain text", stated)
	case IsPDF(in.Body):
		return page.PDF, nil
	case kind == page.PDF:
		return kind, nil
	}
	return sniff(in, kind)
}
