// Package extract reads a document: what it says, where it links and what it asks of crawlers. It makes no requests.
//
// Each format has a package of its own, and a row in formats.go.
package extract

import (
	"cmp"
	"context"
	"errors"

	"freshet/crawl/extract/html"
	"freshet/crawl/extract/internal/document"
	"freshet/crawl/internal/panics"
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

// Read reads a document, or says why it cannot. It is safe for concurrent use.
func Read(ctx context.Context, in Input) (Document, error) {
	doc, err := readDocument(ctx, in)
	if errors.Is(err, panics.Err) {
		err = InternalError{Err: err}
	}
	return doc, err
}

func readDocument(ctx context.Context, in Input) (_ Document, err error) {
	defer panics.Catch(&err)
	if err := ctx.Err(); err != nil {
		return Document{}, err
	}
	b, err := document.NewBuilder(in)
	if err != nil {
		return Document{}, err
	}
	format, err := formatOf(in)
	if err != nil {
		return Document{}, err
	}
	if err := format.read(ctx, b); err != nil {
		return Document{}, err
	}
	doc, err := b.Finish()
	if err != nil {
		return Document{}, err
	}
	doc.Type, doc.Lang = format.Type, language(cmp.Or(languageCode(b.DeclaredLang), in.Lang), doc.Text)
	return doc, nil
}

// CheckSelector says what is wrong with a CSS selector, if anything.
func CheckSelector(css string) error {
	_, err := html.Selector(css)
	return err
}
