// Package laxml reads XML as sites and people really write it: with
// bare ampersands, HTML entities, control characters, unclosed tags or a missing end.
//
// It reads a document in one pass and in bounded time. Entities that a document
// declares are never expanded, and nothing outside the document is ever opened.
package laxml

import (
	"encoding/xml"
	"html"
	"iter"
	"slices"
	"strings"
)

const (
	// MaxDepth is the deepest nesting of elements. Tags that were never closed count.
	MaxDepth = 256
	// maxRepairs bounds the work spent on syntax errors. The others bound that on one tag.
	maxRepairs    = 10_000
	maxAttributes = 256
	maxTagBytes   = 1 << 20
)

// Error is why a document is not read to its end. It is a string so that it can travel as plain data.
type Error string

func (e Error) Error() string { return string(e) }

// The errors of Element.Err.
const (
	ErrCutShort Error = "the document is cut short"
	ErrTooDeep  Error = "elements are nested more than 256 deep"
	errBroken   Error = "the document has too many syntax errors"
)

// An Element is a start tag. Its content can be read once, before that of any later element.
type Element struct {
	// Space is the namespace's URI, or the prefix if it was never declared.
	Space string
	// Name is the local name, in lower case.
	Name string

	tag   xml.StartElement
	doc   *reader
	depth int
}

// Root returns the first element of a document in UTF-8, skipping whatever precedes it.
// Given names, it must have one of them, and may follow the markup of a PHP warning.
func Root(text string, names ...string) (Element, bool) {
	doc := &reader{text: text}
	doc.resume(0)
	for e := range (Element{doc: doc}).Children() {
		if len(names) == 0 || slices.Contains(names, e.Name) {
			return e, true
		}
		if !slices.Contains(warningMarkup, e.Name) {
			break
		}
	}
	return Element{}, false
}

// warningMarkup are the elements in which PHP, Xdebug and WordPress print warnings.
var warningMarkup = []string{"br", "b", "font", "pre", "p", "div"}

// Err says why reading stopped before the end of the root element, if it has.
func (e Element) Err() error { return e.doc.err }

// Repaired tells whether a syntax error has been passed over so far.
func (e Element) Repaired() bool { return e.doc.repaired }

// Attr returns the trimmed value of an attribute, whatever its case and prefix.
func (e Element) Attr(name string) string {
	for _, a := range e.tag.Attr {
		if strings.EqualFold(a.Name.Local, name) && a.Name.Space != "xmlns" {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

// Content yields what is directly inside e: a child with "", or text with the zero Element.
func (e Element) Content() iter.Seq2[Element, string] {
	return func(yield func(Element, string) bool) {
		for doc := e.doc; len(doc.open) >= e.depth && doc.err == nil; {
			child, text := doc.next()
			direct := child.depth == e.depth+1 || text != "" && len(doc.open) == e.depth
			if direct && !yield(child, text) {
				return
			}
		}
	}
}

// Children yields the elements directly inside e.
func (e Element) Children() iter.Seq[Element] {
	return func(yield func(Element) bool) {
		for child, text := range e.Content() {
			if text == "" && !yield(child) {
				return
			}
		}
	}
}

// Text returns all the text inside e, trimmed.
func (e Element) Text() string {
	var out strings.Builder
	for len(e.doc.open) >= e.depth && e.doc.err == nil {
		_, text := e.doc.next()
		out.WriteString(text)
	}
	return strings.TrimSpace(out.String())
}

// WriteHTML writes e, with its tags, as HTML.
func (e Element) WriteHTML(out *strings.Builder) {
	out.WriteString("<" + e.Name)
	for _, a := range e.tag.Attr {
		if a.Name.Space != "xmlns" && a.Name.Local != "xmlns" {
			out.WriteString(" " + a.Name.Local + `="` + html.EscapeString(a.Value) + `"`)
		}
	}
	out.WriteString(">")
	for child, text := range e.Content() {
		if text != "" {
			out.WriteString(html.EscapeString(text))
		} else {
			child.WriteHTML(out)
		}
	}
	if !isVoid(e.Name) {
		out.WriteString("</" + e.Name + ">")
	}
}

// isVoid names the HTML elements that are written into feeds without an end tag.
func isVoid(name string) bool { return name == "br" || name == "hr" || name == "img" }
