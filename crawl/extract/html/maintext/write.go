package maintext

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
	"freshet/internal/page"
)

const (
	maxHeadings     = 1000
	maxHeadingBytes = 300
	// minListed is how many links it takes to make a list of pages.
	minListed = 5
)

// A writer lays a tree out as text: a line for each block, table row and line of code.
type writer struct {
	main Main
	text []byte
	// gap is the space or newline to write before the next word, or 0.
	gap byte
	// How many pre and data-nosnippet elements are open.
	preformatted, unquotable int
	outline                  outliner
	// links counts those to other pages, and linked the bytes of their text.
	links, linked int
}

func write(roots ...*html.Node) Main {
	w := writer{text: make([]byte, 0, 16<<10)}
	for _, root := range roots {
		for outer := range root.Ancestors() {
			if forbidsSnippet(outer) {
				w.unquotable = 1
			}
		}
		w.node(root)
		w.gap, w.unquotable = '\n', 0
	}
	w.main.Text, w.main.Sections = string(w.text), w.outline.finish(len(w.text))
	if w.links >= minListed {
		w.main.Linked = min(100, 100*w.linked/len(w.text))
	}
	return w.main
}

func (w *writer) node(n *html.Node) {
	if n.Type == html.TextNode {
		w.words(n.Data)
		return
	}
	if forbidsSnippet(n) {
		w.unquotable++
		defer func() { w.unquotable-- }()
	}
	switch n.DataAtom {
	case atom.Pre, atom.Listing, atom.Xmp, atom.Plaintext:
		w.preformatted++
		defer w.endCode(len(w.text))
	case atom.Input:
		w.main.AsksPassword = w.main.AsksPassword || strings.EqualFold(dom.Attr(n, "type"), "password")
	}
	w.separate(n)
	start := len(w.text)
	w.outline.enter(n, start)
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		w.node(child)
	}
	w.outline.leave(n, w.text, start)
	if len(w.text) > start && isLink(n) && !strings.HasPrefix(dom.Attr(n, "href"), "#") {
		w.links, w.linked, w.outline.linkEnd = w.links+1, w.linked+len(w.text)-start, len(w.text)
	}
	if dom.IsHeading(n) && len(w.text) > start && len(w.main.Headings) < maxHeadings && w.quotableSince(start) {
		w.main.Headings = append(w.main.Headings, dom.Tidy(string(w.text[start:min(len(w.text), start+2*maxHeadingBytes)]), maxHeadingBytes))
	}
	w.separate(n)
}

// endCode closes a preformatted element that began at start.
func (w *writer) endCode(start int) {
	if w.preformatted--; w.preformatted == 0 && len(w.text) > start && len(w.main.Code) < page.MaxCodeSpans {
		w.main.Code = append(w.main.Code, page.Span{Start: start, End: len(w.text)})
	}
}

// quotableSince keeps forbidden words out of the headings, which may stand in for a title.
func (w *writer) quotableSince(start int) bool {
	spans := w.main.Unquotable
	return len(spans) == 0 || spans[len(spans)-1].End <= start
}

// separate notes the space or line break that an element's edge makes.
func (w *writer) separate(n *html.Node) {
	switch n.DataAtom {
	case atom.Td, atom.Th, atom.Img, atom.Input, atom.Button, atom.Label:
		w.space()
	default:
		if dom.IsBlock(n) {
			w.gap = '\n'
		}
	}
}

func (w *writer) space() {
	if w.gap == 0 {
		w.gap = ' '
	}
}

func (w *writer) words(text string) {
	start := len(w.text)
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case r == '\n' && w.preformatted > 0:
			w.gap = '\n'
		case dom.IsGap(r):
			w.space()
		case !dom.IsInvisible(r):
			if w.gap != 0 && len(w.text) > 0 {
				w.text = append(w.text, w.gap)
			}
			w.gap = 0
			for i+size < len(text) && text[i+size] > ' ' && text[i+size] <= '~' {
				size++
			}
			w.text = append(w.text, text[i:i+size]...)
		}
		i += size
	}
	if w.unquotable > 0 && len(w.text) > start {
		w.markUnquotable(start)
	}
}

// markUnquotable marks the text from start on as unquotable.
func (w *writer) markUnquotable(start int) {
	if spans := w.main.Unquotable; len(spans) > 0 && spans[len(spans)-1].End == start {
		spans[len(spans)-1].End = len(w.text)
		return
	}
	if w.text[start] <= ' ' {
		start++
	}
	w.main.Unquotable = append(w.main.Unquotable, page.Span{Start: start, End: len(w.text)})
}

// forbidsSnippet obeys the attribute on any element, though it is defined for three.
func forbidsSnippet(n *html.Node) bool {
	_, ok := dom.Lookup(n, "data-nosnippet")
	return ok
}
