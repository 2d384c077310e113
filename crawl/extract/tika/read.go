package tika

import (
	"context"
	"errors"
	"strings"

	"freshet/crawl/extract/internal/document"
	"freshet/crawl/extract/internal/xhtml"
	"freshet/crawl/extract/internal/zipxml"
	"freshet/internal/i18n"
	"freshet/internal/page"
)

const (
	contentKey   = "X-TIKA:content"
	exceptionKey = "X-TIKA:EXCEPTION:container_exception"
)

// Read takes a file's text from the server. If there is no server, or it fails, the file is found by its name.
// The error is for a file that the server has found damaged or encrypted.
func (c *Client) Read(ctx context.Context, b *document.Builder) error {
	if c == nil {
		b.UseNameOnly(i18n.New("read.needs_tika"))
		return nil
	}
	parsed, err := c.parse(ctx, b.Input.Body)
	switch exception := parsed.get(exceptionKey); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errUnparsable):
		return i18n.NewError("read.tika_refused")
	case err != nil:
		b.UseNameOnly(i18n.FromError(err))
		b.Doc.Provisional = true
		return nil
	case strings.Contains(exception, "EncryptedDocumentException"):
		return zipxml.ErrLocked
	case exception != "":
		return i18n.NewError("read.tika_refused")
	}

	var out document.Writer
	reader, parts := xhtml.Reader{Out: &out}, 0
	reader.Part = func(class string) (skip bool) {
		if class == "page" && b.Doc.Type == page.PDF || class == "slide" {
			parts++
			out.Part(class, parts, "")
		}
		return class == "outside" || class == "slide-comments" // a sheet's comments and the codes of its margins, and a slide's comments
	}
	content := strings.ReplaceAll(parsed.get(contentKey), "\ufffd", " ") // it stands for each mark of a footnote
	if err := reader.Read(strings.NewReader(content)); err != nil {
		return err
	}
	if err := out.Finish(&b.Doc); err != nil {
		return err
	}
	b.Describe(document.Properties{Title: parsed.get("dc:title"), Description: parsed.get("dc:description"), Created: parsed.get("dcterms:created")})
	b.Doc.FromTika = true
	return nil
}
