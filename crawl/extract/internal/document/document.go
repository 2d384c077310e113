// Package document holds what the readers of all formats share: their input, their result and its limits.
package document

import (
	"net/http"
	"strings"
	"time"

	"freshet/internal/page"
)

// A document with more than this is refused.
const (
	MaxLinks     = 50_000
	MaxTextBytes = 8 << 20
)

// Longer values are cut to these many bytes.
const (
	MaxTitle       = 500
	MaxDescription = 1000
	MaxAnchor      = 200
)

// Input is a document as it was fetched.
type Input struct {
	// URL is the address after redirects.
	URL string
	// Header may be nil; the type is then told from the body and the URL.
	Header http.Header
	Body   []byte
	// Agent is our product token, for the rules that address one bot.
	Agent string
	Options
}

// Options are a source's settings for reading its documents.
type Options struct {
	// Select and Omit are CSS selectors: for the main text, and for what to leave out of it.
	Select string `json:"select,omitempty"`
	Omit   string `json:"omit,omitempty"`
	// Lang is the language of the documents that name none.
	Lang string `json:"lang,omitempty"`
	// Render says that the source's pages are read in a browser, so that routes are pages.
	Render bool `json:"render,omitempty"`
	// IgnoreNoIndex overrules a whole page's noindex and nofollow. A single link's nofollow still holds.
	IgnoreNoIndex bool `json:"ignore-noindex,omitempty"`
}

// Document is what was read. All its URLs are in normal form.
type Document struct {
	page.Content
	NoIndex, NoFollow bool
	// FromTika says that a Tika server gave the text. Provisional says that it failed to, so that the document is NameOnly for now:
	// it must be read again, and must not replace a copy that has its text.
	FromTika, Provisional bool
	// Canonical is the address that the page claims, on any host. Claims that conflict give none.
	Canonical string
	Refresh   *Refresh
	Feeds     []FeedLink
	Sitemaps  []string
	// Related are the translations and neighbouring pages that the head names. They are followed, but pass no rank.
	Related []string
	// Verification holds the contents of the freshet-verification meta tags in the head.
	Verification []string
}

// Refresh is a redirect to another URL by meta tag or Refresh header.
type Refresh struct {
	URL   string
	Delay time.Duration
}

// FeedLink is a feed that a page announces.
type FeedLink struct {
	URL, Title string
}

// InternalError is a failure of Freshet's own, which says nothing about the document.
type InternalError struct{ Err error }

func (e InternalError) Error() string { return e.Err.Error() }
func (e InternalError) Unwrap() error { return e.Err }

// MediaType returns a Content-Type in lower case and without its parameters.
func MediaType(contentType string) string {
	if end := strings.IndexAny(contentType, ";,"); end >= 0 {
		contentType = contentType[:end]
	}
	return strings.ToLower(strings.TrimSpace(contentType))
}
