package regular

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// insertForeign leaves a drawing or a formula to the library, if its tags are in pairs and none of them is HTML.
func (b *builder) insertForeign() {
	source, namespace := b.fromToken, b.data
	elements := b.skipForeign()
	if b.declined {
		return
	}
	body := &html.Node{Type: html.ElementNode, DataAtom: atom.Body, Data: "body"}
	nodes, err := html.ParseFragment(strings.NewReader(source[:len(source)-len(b.rest)]), body)
	if err != nil || len(nodes) != 1 {
		b.decline()
		return
	}
	for n := range nodes[0].Descendants() {
		if n.Namespace == namespace {
			elements--
		}
	}
	if b.top().AppendChild(nodes[0]); elements != 0 {
		b.decline()
	}
}

// skipForeign moves past the element that has just started, and counts those within it.
func (b *builder) skipForeign() (elements int) {
	var open []string
	if !b.selfClosing {
		open = append(open, b.data)
	}
	for len(open) > 0 && !b.declined {
		switch token := b.next(); {
		case token == html.StartTagToken && isForeign(kinds[b.tag], b.tag) && len(b.open)+len(open) < maxDepth:
			if elements++; !b.selfClosing {
				open = append(open, b.data)
			}
		case token == html.EndTagToken && b.data == open[len(open)-1]:
			open = open[:len(open)-1]
		case token != html.TextToken && token != html.CommentToken:
			b.decline()
		}
	}
	return elements
}

// isForeign keeps most of HTML away from the library, which has no budget here for the elements that it may copy.
func isForeign(k kind, tag atom.Atom) bool {
	return k&^foreign == 0 || tag == atom.Title || tag == atom.Style || tag == atom.Image
}
