package extract

import (
	"fmt"
	"strings"

	"freshet/crawl/extract/directives"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// A reader gathers one document from its headers and its body.
type reader struct {
	in           Input
	doc          Document
	base         *weburl.Base
	robots       directives.Robots
	declaredLang string

	refreshed, canonicalsConflict bool
	// The place in doc.Links of each reference as written and of each target; -1 for no link.
	byReference, byTarget map[string]int
}

// addLink keeps one link for each target, with the first words that may pass rank.
func (r *reader) addLink(reference string, noRank bool, text func() string) {
	reference, _, _ = strings.Cut(reference, "#")
	if strings.TrimSpace(reference) == "" || len(r.doc.Links) > maxLinks {
		return
	}
	at, seen := r.byReference[reference]
	if !seen {
		at = r.place(reference)
		r.byReference[reference] = at
	}
	if at < 0 {
		return
	}
	if link := &r.doc.Links[at]; link.NoRank && !noRank || link.NoRank == noRank && link.Text == "" {
		link.Text, link.NoRank = text(), noRank
	}
}

func (r *reader) place(reference string) int {
	if r.byTarget == nil {
		r.byReference, r.byTarget = map[string]int{}, map[string]int{}
	}
	target, err := r.base.Resolve(reference)
	if err != nil {
		return -1
	}
	at, seen := r.byTarget[target]
	if !seen {
		at = len(r.doc.Links)
		r.byTarget[target] = at
		r.doc.Links = append(r.doc.Links, page.Link{URL: target, NoRank: true})
	}
	return at
}

func (r *reader) addCanonical(reference string) {
	target, err := r.base.Resolve(reference)
	if err != nil || strings.TrimSpace(reference) == "" {
		return
	}
	if r.doc.Canonical != "" && r.doc.Canonical != target {
		r.canonicalsConflict = true
	}
	r.doc.Canonical = target
}

// addRefresh obeys the first valid refresh. One that leads to the page itself is a reload.
func (r *reader) addRefresh(value string) {
	reference, delay, ok := directives.Refresh(value)
	if !ok || r.refreshed {
		return
	}
	target, err := r.base.Resolve(reference)
	if err != nil {
		return
	}
	r.refreshed = true
	if self, _ := weburl.Normalize(r.in.URL); reference != "" && target != self {
		r.doc.Refresh = &Refresh{URL: target, Delay: delay}
	}
}

// finish applies the limits and the rules, which hold for every type of document.
func (r *reader) finish() (Document, error) {
	doc := r.doc
	switch {
	case len(doc.Links) > maxLinks:
		return Document{}, fmt.Errorf("the page links to more than %d URLs", maxLinks)
	case len(doc.Text) > maxTextBytes:
		return Document{}, fmt.Errorf("the page has %d bytes of text; the limit is %d", len(doc.Text), maxTextBytes)
	}
	if r.canonicalsConflict {
		doc.Canonical = ""
	}
	doc.Lang = language(r.declaredLang, doc.Text)
	doc.NoIndex, doc.NoFollow = r.robots.NoIndex, r.robots.NoFollow
	r.robots.Restrict(&doc.Content)
	for i := range doc.Links {
		doc.Links[i].NoRank = doc.Links[i].NoRank || doc.NoFollow
	}
	doc.detach()
	return doc, nil
}

// detach copies the texts that may be slices of the markup, which they would keep in memory.
func (doc *Document) detach() {
	doc.Title, doc.Description = strings.Clone(doc.Title), strings.Clone(doc.Description)
	for i := range doc.Links {
		doc.Links[i].Text = strings.Clone(doc.Links[i].Text)
	}
	for i := range doc.Feeds {
		doc.Feeds[i].Title = strings.Clone(doc.Feeds[i].Title)
	}
	for _, texts := range [...][]string{doc.Headings, doc.Verification} {
		for i := range texts {
			texts[i] = strings.Clone(texts[i])
		}
	}
}
