// Package csv reads tables in text files, as spreadsheets in any country save them.
package csv

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"strings"

	"freshet/crawl/extract/internal/document"
)

// declaration is the first line by which a file may tell Excel its separator.
var declaration = regexp.MustCompile(`^"?sep=([,;|\t])"?\r?\n`)

var quoted = regexp.MustCompile(`"[^"]*"`)

// Read makes a line of each row. The title is the file's name.
func Read(ctx context.Context, b *document.Builder) error {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(b.Text())
	if len(text) > 2*document.MaxTextBytes { // a field costs many times its separator
		return document.ErrMuchText
	}
	var separator rune
	if declared := declaration.FindStringSubmatch(text); declared != nil {
		text, separator = text[len(declared[0]):], rune(declared[1][0])
	} else {
		separator = separatorOf(text)
	}
	rows := csv.NewReader(strings.NewReader(text))
	rows.Comma, rows.LazyQuotes, rows.FieldsPerRecord, rows.ReuseRecord = separator, true, -1, true
	rows.TrimLeadingSpace = separator != '\t'
	var out document.Writer
	for !out.Full() && ctx.Err() == nil {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		out.Lines(strings.ReplaceAll(strings.Join(row, " "), "\n", " "))
	}
	b.Describe(document.Properties{})
	return errors.Join(ctx.Err(), out.Finish(&b.Doc))
}

// separatorOf returns the separator that is in most of the first lines. A comma loses a tie, since it may be a decimal one.
func separatorOf(text string) (best rune) {
	const sampleBytes = 64 << 10
	sample, most := quoted.ReplaceAllString(text[:min(len(text), sampleBytes)], ""), -1
	for _, separator := range "\t;|," {
		lines := 0
		for line := range strings.Lines(sample) {
			if strings.ContainsRune(line, separator) {
				lines++
			}
		}
		if lines > most {
			best, most = separator, lines
		}
	}
	return best
}
