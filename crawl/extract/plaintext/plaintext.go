// Package plaintext reads text files.
package plaintext

import (
	"context"
	"regexp"

	"freshet/crawl/extract/internal/document"
)

// Saved logs keep their terminal's colours.
var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)

// Read takes the whole file as the text, and its first line as the title.
func Read(_ context.Context, b *document.Builder) error {
	b.Doc.Text = document.TidyLines(colourCode.ReplaceAllString(b.Text(), ""))
	b.Doc.Title = document.FirstLine(b.Doc.Text)
	return nil
}
