package extract

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"freshet/crawl/extract/html"
	"freshet/crawl/extract/internal/document"
	"freshet/crawl/extract/pdf"
	"freshet/crawl/extract/plaintext"
	"freshet/internal/page"
	"freshet/internal/textfmt"
)

// Version is stored with each page. Raise it with any change that gets more or better text or links out of the same
// bytes, a new format included: each page of an older version is then read again at its next visit.
const Version = 2

// Format is a kind of document that Freshet reads.
type Format struct {
	// Type is stored with the page, and is what `filetype:` matches.
	Type page.Type
	// Name is for messages, and Label for the filter on the search page.
	Name, Label string

	mediaTypes, endings []string
	// magic, if set, is how every such file begins. It overrules the media type.
	magic string
	// binary formats are not refused for holding control characters.
	binary bool
	// sandboxed formats are read outside Go's heap, under a memory limit of their own.
	sandboxed bool
	read      func(context.Context, *document.Builder) error
}

// Formats decides which links are followed, which responses are downloaded, which files are imported, and how each is read.
var Formats = []Format{
	{
		Type: page.HTML, Name: "HTML", Label: "Web page", read: html.Read,
		mediaTypes: []string{"text/html", "application/xhtml+xml"}, endings: []string{".html", ".htm", ".xhtml"},
	},
	{
		Type: page.PDF, Name: "PDF", Label: "PDF", read: pdf.Read, magic: "%PDF-", binary: true, sandboxed: true,
		mediaTypes: []string{"application/pdf", "application/x-pdf"}, endings: []string{".pdf"},
	},
	{
		Type: page.Text, Name: "plain text", Label: "Plain text", read: plaintext.Read,
		mediaTypes: []string{"text/plain", "text/markdown", "text/x-markdown"}, endings: []string{".txt", ".md"},
	},
}

func findFormat(matches func(Format) bool) (Format, bool) {
	if i := slices.IndexFunc(Formats, matches); i >= 0 {
		return Formats[i], true
	}
	return Format{}, false
}

// ByType returns the format of a stored page.
func ByType(t page.Type) (Format, bool) {
	return findFormat(func(f Format) bool { return f.Type == t })
}

// ByEnding returns the format that a file's name, or a URL without its query, suggests.
func ByEnding(name string) (Format, bool) {
	ending := strings.ToLower(path.Ext(name))
	return findFormat(func(f Format) bool { return slices.Contains(f.endings, ending) })
}

func byMediaType(mediaType string) (Format, bool) {
	return findFormat(func(f Format) bool { return slices.Contains(f.mediaTypes, mediaType) })
}

func byMagic(body []byte) (Format, bool) {
	body = bytes.TrimSpace(body)
	return findFormat(func(f Format) bool { return f.magic != "" && bytes.HasPrefix(body, []byte(f.magic)) })
}

// Names lists the formats for a message, as in "HTML, PDF or plain text".
func Names() string {
	var names []string
	for _, f := range Formats {
		names = append(names, f.Name)
	}
	return textfmt.Either(names)
}
