package extract

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"freshet/crawl/extract/csv"
	"freshet/crawl/extract/epub"
	"freshet/crawl/extract/html"
	"freshet/crawl/extract/internal/document"
	"freshet/crawl/extract/markdown"
	"freshet/crawl/extract/odf"
	"freshet/crawl/extract/ooxml"
	"freshet/crawl/extract/pdf"
	"freshet/crawl/extract/plaintext"
	"freshet/internal/page"
	"freshet/internal/textfmt"
)

// Version is stored with each page. Raise it with any change that gets more or better text or links out of the same
// bytes, a new format included: each page of an older version is then read again at its next visit.
const Version = 3

// Format is a kind of document that Freshet reads.
type Format struct {
	// Type is stored with the page, and is what `filetype:` matches.
	Type page.Type
	// Name is for messages, and Label for the filter on the search page.
	Name, Label string

	mediaTypes, endings []string
	// magic, if set, is how such a file begins. It overrules the media type, and marks the format as binary.
	magic string
	// part tells the format from others with the same magic: a folder of its ZIP archive, or a stream of its OLE file.
	part string
	// sandboxed formats are read outside Go's heap, under a memory limit of their own.
	sandboxed bool
	// read is nil for a format that only a Tika server reads.
	read func(context.Context, *document.Builder) error
}

const (
	ooxmlType = "application/vnd.openxmlformats-officedocument."
	odfType   = "application/vnd.oasis.opendocument."
)

// Formats decides which links are followed, which responses are downloaded, which files are imported, and how each is read.
var Formats = []Format{
	{
		Type: page.HTML, Name: "HTML", Label: "Web page", read: html.Read,
		mediaTypes: []string{"text/html", "application/xhtml+xml"}, endings: []string{".html", ".htm", ".xhtml"},
	},
	{
		Type: page.PDF, Name: "PDF", Label: "PDF", read: pdf.Read, magic: "%PDF-", sandboxed: true,
		mediaTypes: []string{"application/pdf", "application/x-pdf"}, endings: []string{".pdf"},
	},
	{
		Type: page.Text, Name: "plain text", Label: "Plain text", read: plaintext.Read,
		mediaTypes: []string{"text/plain"}, endings: []string{".txt"},
	},
	{
		Type: "md", Name: "Markdown", Label: "Markdown", read: markdown.Read,
		mediaTypes: []string{"text/markdown", "text/x-markdown"}, endings: []string{".md", ".markdown"},
	},
	{
		Type: "csv", Name: "CSV", Label: "CSV", read: csv.Read,
		mediaTypes: []string{"text/csv", "application/csv", "text/comma-separated-values", "text/tab-separated-values"}, endings: []string{".csv", ".tsv"},
	},
	{
		Type: "docx", Name: "Office", Label: "Word", read: ooxml.ReadWord, magic: zipMagic, part: "word",
		mediaTypes: []string{ooxmlType + "wordprocessingml.document", ooxmlType + "wordprocessingml.template", "application/vnd.ms-word.document.macroenabled.12"},
		endings:    []string{".docx", ".docm", ".dotx"},
	},
	{
		Type: "xlsx", Name: "Office", Label: "Excel", read: ooxml.ReadExcel, magic: zipMagic, part: "xl",
		mediaTypes: []string{ooxmlType + "spreadsheetml.sheet", ooxmlType + "spreadsheetml.template", "application/vnd.ms-excel.sheet.macroenabled.12"},
		endings:    []string{".xlsx", ".xlsm", ".xltx"},
	},
	{
		Type: "pptx", Name: "Office", Label: "PowerPoint", read: ooxml.ReadPowerPoint, magic: zipMagic, part: "ppt",
		mediaTypes: []string{ooxmlType + "presentationml.presentation", ooxmlType + "presentationml.slideshow", "application/vnd.ms-powerpoint.presentation.macroenabled.12"},
		endings:    []string{".pptx", ".pptm", ".ppsx"},
	},
	{
		Type: "odt", Name: "OpenDocument", Label: "OpenDocument text", read: odf.Read, magic: zipMagic,
		mediaTypes: []string{odfType + "text", odfType + "text-template"}, endings: []string{".odt", ".ott"},
	},
	{
		Type: "ods", Name: "OpenDocument", Label: "OpenDocument spreadsheet", read: odf.Read, magic: zipMagic,
		mediaTypes: []string{odfType + "spreadsheet", odfType + "spreadsheet-template"}, endings: []string{".ods", ".ots"},
	},
	{
		Type: "odp", Name: "OpenDocument", Label: "OpenDocument presentation", read: odf.Read, magic: zipMagic,
		mediaTypes: []string{odfType + "presentation", odfType + "presentation-template"}, endings: []string{".odp", ".otp"},
	},
	{
		Type: "epub", Name: "EPUB", Label: "EPUB", read: epub.Read, magic: zipMagic,
		mediaTypes: []string{"application/epub+zip"}, endings: []string{".epub"},
	},
	{
		Type: "doc", Name: "Office", Label: "Word 97–2003", magic: oleMagic, part: "WordDocument",
		mediaTypes: []string{"application/msword"}, endings: []string{".doc"},
	},
	{
		Type: "xls", Name: "Office", Label: "Excel 97–2003", magic: oleMagic, part: "Workbook",
		mediaTypes: []string{"application/vnd.ms-excel"}, endings: []string{".xls"},
	},
	{
		Type: "ppt", Name: "Office", Label: "PowerPoint 97–2003", magic: oleMagic, part: "PowerPoint Document",
		mediaTypes: []string{"application/vnd.ms-powerpoint"}, endings: []string{".ppt", ".pps"},
	},
	{
		Type: "rtf", Name: "Office", Label: "RTF", magic: `{\rtf`,
		mediaTypes: []string{"application/rtf", "text/rtf"}, endings: []string{".rtf"},
	},
	{
		Type: "tiff", Name: "TIFF", Label: "TIFF", magic: "II*\x00",
		mediaTypes: []string{"image/tiff"}, endings: []string{".tiff", ".tif"},
	},
}

func (f Format) binary() bool { return f.magic != "" }

// NeedsTika reports whether only a Tika server reads the format.
func (f Format) NeedsTika() bool { return f.Type != "" && f.read == nil }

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

// byMagic returns the first format that begins as body does.
func byMagic(body []byte) (Format, bool) {
	body = bytes.TrimSpace(body)
	return findFormat(func(f Format) bool { return f.magic != "" && bytes.HasPrefix(body, []byte(f.magic)) })
}

// Names lists the formats for a message, as in "HTML, PDF or plain text".
func Names() string {
	var names []string
	for _, f := range Formats {
		if !f.NeedsTika() && !slices.Contains(names, f.Name) {
			names = append(names, f.Name)
		}
	}
	return textfmt.Either(names)
}
