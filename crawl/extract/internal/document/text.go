package document

import (
	"strings"
	"unicode"

	"freshet/crawl/extract/dom"
)

// A first line that is longer than this is a paragraph, and only its start serves as the title.
const maxLineTitle = 120

// TidyLines gives text the shape that a page's has: single spaces and no empty lines.
func TidyLines(text string) string {
	var lines []string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = dom.Tidy(line, 3*len(line)); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// FirstLine returns the first line with a letter in it, without the marks of a Markdown heading.
func FirstLine(text string) string {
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
