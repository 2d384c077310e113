// Package orderly builds the tree that html.Parse would, several times as fast, for a page whose body is orderly:
// one that needs no repair beyond the tags that HTML lets authors leave out. It declines any other page.
//
// It is fast because it copies no text and allocates nodes in bulk. So every string of a tree keeps the whole page in memory.
// What is rare or intricate is left to the library: the head, drawings, and most character references.
package orderly

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Within these limits time and memory are small multiples of a page's length.
const (
	maxBytes      = 4 << 20
	maxDepth      = 128
	maxAttributes = 64
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Parse returns a page's tree, or nil if the page is not orderly. Attributes may be in another order than the library's.
func Parse(page string) *html.Node {
	if len(page) > maxBytes || strings.Contains(page, "\x00") {
		return nil
	}
	if strings.Contains(page, "\r") {
		page = lineEnds.Replace(page)
	}
	b := builder{scanner: scanner{rest: page}, mayCopy: 4 * len(page)}
	root := b.head()
	for b.rest != "" && !b.declined {
		b.token(b.next())
	}
	if b.declined {
		return nil
	}
	return root
}

// head has the library parse all up to the body's start tag, and opens the body.
func (b *builder) head() *html.Node {
	page, tags := b.rest, 0
	for t := b.next(); t.kind != html.StartTagToken || t.atom != atom.Body; t = b.next() {
		switch t.kind {
		case html.StartTagToken:
			tags++
			b.require(traitsOf(t.atom)&inHead != 0 && (t.atom != atom.Html || tags == 1))
			if traitsOf(t.atom)&raw != 0 {
				b.rawText(t.data)
			}
		case html.EndTagToken:
			b.require(t.atom == atom.Head || traitsOf(t.atom)&(void|inHead) == void|inHead)
		}
		if b.require(b.rest != ""); b.declined {
			return nil
		}
	}
	if b.declined {
		return nil
	}
	// Whether a table ends a paragraph depends on the doctype, in ways that the library knows.
	root, err := html.Parse(strings.NewReader(page[:len(page)-len(b.rest)] + "<p><table>"))
	if b.require(err == nil); b.declined {
		return nil
	}
	body := root.LastChild.LastChild
	b.require(body.FirstChild != nil && body.FirstChild.DataAtom == atom.P)
	b.quirks = body.FirstChild == body.LastChild
	body.FirstChild, body.LastChild = nil, nil
	b.open = append(make([]element, 0, 32), element{body, special | boundary})
	return root
}

// drawing has the library parse an svg element, if its tags are in pairs and none of them is HTML's.
func (b *builder) drawing(start token) {
	var open []string
	for t := start; ; t = b.next() {
		switch t.kind {
		case html.StartTagToken:
			b.require(traitsOf(t.atom) == 0 || t.atom == atom.A || t.atom == atom.Title || t.atom == atom.Style)
			if !t.selfClosing {
				open = append(open, t.data)
			}
		case html.EndTagToken:
			b.require(open[len(open)-1] == t.data)
			open = open[:len(open)-1]
		}
		b.require(t.kind != html.DoctypeToken && len(open) < maxDepth && (b.rest != "" || len(open) == 0))
		if len(open) == 0 || b.declined {
			break
		}
	}
	if b.declined {
		return
	}
	nodes, err := html.ParseFragment(strings.NewReader(start.from[:len(start.from)-len(b.rest)]), b.open[0].Node)
	if b.require(err == nil && len(nodes) == 1); !b.declined {
		for n := range nodes[0].Descendants() {
			b.require(n.Type != html.ElementNode || n.Namespace == "svg")
		}
		b.top().AppendChild(nodes[0])
	}
}
