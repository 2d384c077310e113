// Package extract reads a document: what it says, where it links and what it asks of crawlers. It makes no requests,
// except to the Tika server that an operator may name.
//
// Each format has a package of its own, and a row in formats.go.
package extract

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode"

	"freshet/crawl/extract/html"
	"freshet/crawl/extract/internal/document"
	"freshet/crawl/extract/tika"
	"freshet/crawl/internal/panics"
	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/internal/page"
)

// The types that the formats' packages share.
type (
	Input         = document.Input
	Options       = document.Options
	Document      = document.Document
	Refresh       = document.Refresh
	FeedLink      = document.FeedLink
	InternalError = document.InternalError
)

// Reader reads documents, and is safe for concurrent use. The zero Reader has no Tika server.
type Reader struct{ tika *tika.Client }

// NewReader returns a Reader with the Tika server that the settings name, if they name one.
func NewReader(settings config.Tika) Reader { return Reader{tika.New(settings)} }

// Converter identifies the Tika server and its settings. It is empty if there is none.
func (r Reader) Converter() string { return r.tika.ID() }

// PingConverter says why the Tika server cannot be used now. It returns nil if it can, or if there is none.
func (r Reader) PingConverter(ctx context.Context) error { return r.tika.Ping(ctx) }

// Read is Reader.Read without a Tika server.
func Read(ctx context.Context, in Input) (Document, error) { return Reader{}.Read(ctx, in) }

// Read reads a document, or says why it cannot.
func (r Reader) Read(ctx context.Context, in Input) (Document, error) {
	doc, err := r.read(ctx, in)
	if errors.Is(err, panics.Err) {
		err = InternalError{Err: err}
	}
	return doc, err
}

func (r Reader) read(ctx context.Context, in Input) (_ Document, err error) {
	defer panics.Catch(&err)
	if err := ctx.Err(); err != nil {
		return Document{}, err
	}
	b, err := document.NewBuilder(in)
	if err != nil {
		return Document{}, err
	}
	format, err := formatOf(ctx, in)
	if err != nil {
		return Document{}, err
	}
	b.Doc.Type = format.Type
	if err := r.readText(ctx, format, b); err != nil {
		return Document{}, err
	}
	doc, err := b.Finish()
	if err != nil {
		return Document{}, err
	}
	declared := cmp.Or(languageCode(b.DeclaredLang), in.Lang)
	if declared == "" && b.DefaultLang != "" {
		declared = unlessOverruled(b.DefaultLang, doc.Text)
	}
	doc.Lang = language(declared, doc.Text)
	return doc, nil
}

// readText falls back on the name of a file that has no text, as a scan has none.
func (r Reader) readText(ctx context.Context, format Format, b *document.Builder) (err error) {
	if !format.NeedsTika() {
		err = format.read(ctx, b)
	}
	if err == nil && (format.NeedsTika() || format.Type == page.PDF && !hasWords(b.Doc.Text)) {
		err = r.tika.Read(ctx, b)
	}
	if err == nil && format.binary() && b.Doc.NameOnly.IsZero() && !hasWords(b.Doc.Text) {
		b.UseNameOnly(i18n.New("read.no_text"))
	}
	return err
}

func hasWords(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
}

// ByName returns a document that is found by its name alone, for a file that is not read at all.
func ByName(url string, why i18n.Message) (Document, error) {
	b, err := document.NewBuilder(Input{URL: url})
	if err != nil {
		return Document{}, err
	}
	format, _ := byAddress(url)
	b.Doc.Type = format.Type
	b.UseNameOnly(why)
	return b.Finish()
}

// CheckSelector says what is wrong with a CSS selector, if anything.
func CheckSelector(css string) error {
	_, err := html.Selector(css)
	return err
}
