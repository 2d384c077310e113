package maintext

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// size is how much a node says, in bytes of text without the space around each piece.
type size struct {
	text, linked int
	links        int
}

func (s *size) add(other size) {
	s.text += other.text
	s.linked += other.linked
	s.links += other.links
}

// prose is the text outside links.
func (s size) prose() int { return s.text - s.linked }

// linkedOver reports whether more than the given percentage of the text lies in links.
func (s size) linkedOver(percent int) bool { return 100*s.linked > percent*s.text }

func measure(n *html.Node) size {
	if n.Type == html.TextNode {
		start, end := 0, len(n.Data)
		for start < end && n.Data[start] <= ' ' {
			start++
		}
		for start < end && n.Data[end-1] <= ' ' {
			end--
		}
		return size{text: end - start}
	}
	var s size
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		s.add(measure(child))
	}
	if isLink(n) {
		s.linked = s.text
		s.links++
	}
	return s
}

func measureAll(nodes []*html.Node) (all size) {
	for _, n := range nodes {
		all.add(measure(n))
	}
	return all
}

func isLink(n *html.Node) bool {
	return n.DataAtom == atom.A && dom.Attr(n, "href") != ""
}

// remove takes nodes out of their tree. A block leaves its line break behind.
func remove(nodes ...*html.Node) {
	for _, n := range nodes {
		if dom.IsBlock(n) {
			n.Parent.InsertBefore(&html.Node{Type: html.ElementNode, DataAtom: atom.Hr, Data: "hr"}, n)
		}
		keepAnchor(n)
		n.Parent.RemoveChild(n)
	}
}

// outermostWhere returns the elements under root that match, without looking inside those that do.
func outermostWhere(root *html.Node, match func(*html.Node) bool) []*html.Node {
	var found []*html.Node
	for n := root.FirstChild; n != nil; {
		if n.Type == html.ElementNode && match(n) {
			found = append(found, n)
			n = dom.Skip(n, root)
		} else {
			n = dom.Next(n, root)
		}
	}
	return found
}
