package document

import (
	"fmt"
	"strconv"
	"strings"

	"freshet/crawl/extract/directives"
	"freshet/crawl/internal/decode"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// Builder gathers one document from its headers and its body. A format's reader fills in Doc.
type Builder struct {
	Input Input
	Doc   Document
	// Base resolves the document's links.
	Base   *weburl.Base
	Robots directives.Robots
	// DeclaredLang is the language tag that the header or the document gives.
	DeclaredLang string
	// DefaultLang is a weaker sign: the setting of the program or the template that made the file.
	DefaultLang string

	refreshed, canonicalsConflict bool
	// The place in doc.Links of each reference as written and of each target; -1 for no link.
	byReference, byTarget map[string]int
}

// NewBuilder starts a document with what its headers say.
func NewBuilder(in Input) (*Builder, error) {
	base, err := weburl.NewPageBase(in.URL)
	if err != nil {
		return nil, fmt.Errorf("the document's address: %w", err)
	}
	b := &Builder{Input: in, Base: base, Robots: directives.FromHeader(in.Header, in.Agent), DeclaredLang: in.Header.Get("Content-Language")}
	b.AddRefresh(in.Header.Get("Refresh"))
	for _, target := range directives.Canonicals(in.Header) {
		b.AddCanonical(target)
	}
	return b, nil
}

// Text returns the body decoded.
func (b *Builder) Text() string { return decode.Text(b.Input.Body, b.Input.Header.Get("Content-Type")) }

// AddLink keeps one link for each target. Its anchor text is the first that is not empty, preferring links that pass rank.
func (b *Builder) AddLink(reference string, noRank bool, text func() string) {
	route := ""
	if b.Input.Render {
		route = weburl.Route(reference)
	}
	reference, _, _ = strings.Cut(reference, "#")
	reference += route
	if strings.TrimSpace(reference) == "" || len(b.Doc.Links) > MaxLinks {
		return
	}
	at, seen := b.byReference[reference]
	if !seen {
		at = b.linkIndex(reference)
		b.byReference[reference] = at
	}
	if at < 0 {
		return
	}
	if link := &b.Doc.Links[at]; link.NoRank && !noRank || link.NoRank == noRank && link.Text == "" {
		link.Text, link.NoRank = text(), noRank
	}
}

func (b *Builder) linkIndex(reference string) int {
	if b.byTarget == nil {
		b.byReference, b.byTarget = map[string]int{}, map[string]int{}
	}
	target, err := b.Base.Resolve(reference)
	if err != nil {
		return -1
	}
	target = weburl.WithRoute(target, reference)
	at, seen := b.byTarget[target]
	if !seen {
		at = len(b.Doc.Links)
		b.byTarget[target] = at
		b.Doc.Links = append(b.Doc.Links, page.Link{URL: target, NoRank: true})
	}
	return at
}

// AddCanonical notes the address that the document claims. Claims that conflict cancel each other.
func (b *Builder) AddCanonical(reference string) {
	target, err := b.Base.Resolve(reference)
	if err != nil || strings.TrimSpace(reference) == "" {
		return
	}
	if b.Doc.Canonical != "" && b.Doc.Canonical != target {
		b.canonicalsConflict = true
	}
	b.Doc.Canonical = target
}

// AddRefresh obeys the first valid refresh. One that leads to the page itself is a reload.
func (b *Builder) AddRefresh(value string) {
	reference, delay, ok := directives.Refresh(value)
	if !ok || b.refreshed {
		return
	}
	target, err := b.Base.Resolve(reference)
	if err != nil {
		return
	}
	b.refreshed = true
	if self, _ := weburl.Normalize(b.Input.URL); reference != "" && target != self {
		b.Doc.Refresh = &Refresh{URL: target, Delay: delay}
	}
}

// Finish applies the limits and the rules, which hold for every type of document.
func (b *Builder) Finish() (Document, error) {
	doc := b.Doc
	switch {
	case len(doc.Links) > MaxLinks:
		return Document{}, i18n.NewError("read.many_links", "limit", strconv.Itoa(MaxLinks))
	case len(doc.Text) > MaxTextBytes:
		return Document{}, i18n.NewError("read.much_text", "size", len(doc.Text), "limit", MaxTextBytes)
	}
	if b.canonicalsConflict || weburl.HasRoute(b.Input.URL) { // all routes of a document claim the same address
		doc.Canonical = ""
	}
	if !b.Input.IgnoreNoIndex {
		doc.NoIndex, doc.NoFollow = b.Robots.NoIndex, b.Robots.NoFollow
	}
	b.Robots.Restrict(&doc.Content)
	for i := range doc.Links {
		doc.Links[i].NoRank = doc.Links[i].NoRank || doc.NoFollow
	}
	return doc, nil
}
