package extract

import (
	"context"
	"regexp"
	"strings"
	"unicode"

	"freshet/crawl/extract/dom"
	"freshet/crawl/extract/pdf"
	"freshet/crawl/internal/decode"
)

// A first line that is longer than this is a paragraph, and only its start serves as the title.
const maxLineTitle = 120

// Saved logs keep their terminal's colours.
var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)

func (r *reader) readText() {
	text := decode.Text(r.in.Body, r.in.Header.Get("Content-Type"))
	r.doc.Text = tidyLines(colourCode.ReplaceAllString(text, ""))
	r.doc.Title = firstLine(r.doc.Text)
}

// Titles that a word processor made up.
var fileTitle = regexp.MustCompile(`(?i)^(?:untitled|microsoft (?:word|powerpoint) - |$)|\.(?:docx?|odt|rtf|pptx?|xlsx?|pdf|dvi|tex|indd|e?ps)$`)

func (r *reader) readPDF(ctx context.Context) error {
	file, err := pdf.Read(ctx, r.in.Body, pdf.Limits{Pages: maxPDFPages, TextBytes: maxTextBytes, Time: maxPDFTime})
	if err != nil {
		return err
	}
	r.doc.Text = tidyLines(file.Text)
	r.doc.Description = dom.Tidy(file.Subject, maxDescription)
	r.doc.Published = file.Created
	if r.doc.Title = dom.Tidy(file.Title, maxTitle); fileTitle.MatchString(r.doc.Title) {
		r.doc.Title = firstLine(r.doc.Text)
	}
	return nil
}

// tidyLines gives text the shape that a page's has: single spaces and no empty lines.
func tidyLines(text string) string {
	var lines []string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = dom.Tidy(line, 3*len(line)); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// firstLine returns the first line with a letter in it, without the marks of a Markdown heading.
func firstLine(text string) string {
	for line := range strings.Lines(text) {
		if !strings.ContainsFunc(line, unicode.IsLetter) {
			continue
		}
		line = strings.Trim(line, "#= \n")
		title := dom.Tidy(line, maxLineTitle)
		if cut := strings.LastIndexByte(title, ' '); len(title) < len(line) && cut > 0 {
			return title[:cut]
		}
		return title
	}
	return ""
}
