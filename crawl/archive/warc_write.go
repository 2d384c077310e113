package archive

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"freshet/crawl/archive/internal/warc"
	"freshet/internal/formatversion"
	"freshet/internal/page"
)

const (
	// detailsType marks the metadata record that holds all of a page but its text.
	detailsType   = "application/vnd.freshet.page+json"
	detailsFormat = 1
)

// WARCWriter writes pages as WARC. The store keeps no response as it was sent, so none is made up:
// a page is a conversion record with its text, and a metadata record with the rest.
type WARCWriter struct{ records *warc.Writer }

// NewWARCWriter begins a file in the name of a version of the program. Flush it at the end.
func NewWARCWriter(file io.Writer, zipped bool, version string) (WARCWriter, error) {
	records, err := warc.NewWriter(file, zipped, "software: Freshet/"+version+"\r\nformat: WARC File Format 1.1\r\n"+
		"description: The main text of pages, as extracted for a search index. The original responses, headers and markup were not kept.\r\n")
	return WARCWriter{records}, err
}

// Write adds a page, dated when it was last seen.
func (w WARCWriter) Write(p page.Page) error {
	details, err := json.Marshal(struct {
		Format int `json:"format"`
		page.Content
		Text string `json:"text,omitempty"` // hides Content's
	}{Format: detailsFormat, Content: p.Content})
	if err != nil {
		return err
	}
	return w.records.Convert(p.URL, p.Seen, p.Text, detailsType, details)
}

// Flush writes what is buffered.
func (w WARCWriter) Flush() error { return w.records.Flush() }

// joinRecords makes a page of its two records, with the checks that a line of an import gets.
func joinRecords(url string, details, text []byte) (page.Content, error) {
	var stated struct{ Format int }
	if json.Unmarshal(details, &stated) != nil || stated.Format < 1 {
		return page.Content{}, fmt.Errorf("its record of the type %s cannot be read", detailsType)
	}
	if stated.Format > detailsFormat {
		return page.Content{}, formatversion.TooNew("it", stated.Format, detailsFormat)
	}
	rest, _ := json.Marshal(map[string]string{"url": url, "text": string(text)})
	record, err := parseRecord(slices.Concat(rest[:len(rest)-1], []byte(","), bytes.TrimSpace(details)[1:]))
	return record.content, err
}
