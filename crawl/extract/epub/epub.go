// Package epub reads electronic books.
package epub

import (
	"cmp"
	"context"
	"strings"

	"freshet/crawl/extract/internal/document"
	"freshet/crawl/extract/internal/xhtml"
	"freshet/crawl/extract/internal/zipxml"
	"freshet/internal/textfile"
)

const maxItems = 50_000

// Read takes the chapters in reading order. Their headings make sections, and so do the lines that the table of contents names.
func Read(ctx context.Context, b *document.Builder) error {
	archive, err := zipxml.Open(ctx, b.Input.Body)
	if err != nil {
		return err
	}
	var contents string
	for e := range archive.Root("META-INF/container.xml").Descendants() {
		contents = cmp.Or(contents, e.Attr("full-path"))
	}
	// Many a free book has encrypted fonts, so only an encrypted chapter counts.
	encrypted := map[string]bool{}
	for e := range archive.OptionalRoot("META-INF/encryption.xml").Descendants() {
		if e.Name == "CipherReference" && len(encrypted) < maxItems {
			encrypted[zipxml.Resolve("", e.Attr("URI"))] = true
		}
	}

	var out document.Writer
	var meta map[string]string
	var titles map[string]bool
	chapters := map[string]string{}
	for e := range archive.Root(contents).Descendants() {
		switch chapter := chapters[e.Attr("idref")]; {
		case e.Name == "metadata":
			meta = e.Fields("title", "description", "date", "language")
		case e.Attr("media-type") == "application/x-dtbncx+xml" && titles == nil:
			titles = readTitles(archive.Lenient(), zipxml.Resolve(contents, e.Attr("href")))
		case e.Name == "item" && strings.Contains(e.Attr("media-type"), "html") && len(chapters) < maxItems:
			chapters[e.Attr("id")] = zipxml.Resolve(contents, e.Attr("href"))
		case e.Name != "itemref" || chapter == "":
		case encrypted[chapter]:
			return zipxml.ErrLocked
		default:
			archive.Fail((&xhtml.Reader{Out: &out, Titles: titles}).Read(textfile.NewReader(archive.Reader(chapter))))
		}
	}
	b.Describe(document.Properties{Title: meta["title"], Description: plain(meta["description"]), Created: meta["date"], DefaultLang: meta["language"]})
	return cmp.Or(archive.Err(), out.Finish(&b.Doc))
}

// readTitles returns the entries of a table of contents.
func readTitles(archive *zipxml.Archive, part string) map[string]bool {
	titles := map[string]bool{}
	for e := range archive.OptionalRoot(part).Descendants() {
		if e.Name == "navLabel" && len(titles) < maxItems {
			titles[strings.TrimSpace(e.Text())] = true
		}
	}
	return titles
}

// plain takes the markup out of a description, in which publishers often have some.
func plain(description string) string {
	var out document.Writer
	var doc document.Document
	if (&xhtml.Reader{Out: &out}).Read(strings.NewReader(description)) != nil || out.Finish(&doc) != nil {
		return ""
	}
	return doc.Text
}
