package maintext

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// leadsText reports whether running text, code or a table follows a heading, and no list of other stories.
func leadsText(heading *html.Node) bool {
	n := nextWithText(heading)
	if n == nil {
		return false
	}
	s := measure(n)
	return !s.linkedOver(50) && (n.DataAtom == atom.P || n.DataAtom == atom.Pre || n.DataAtom == atom.Table || n.Type == html.TextNode)
}

func nextWithText(n *html.Node) *html.Node {
	n = n.NextSibling
	for n != nil && !hasText(n) {
		n = n.NextSibling
	}
	return n
}

func previousWithText(n *html.Node) *html.Node {
	n = n.PrevSibling
	for n != nil && !hasText(n) {
		n = n.PrevSibling
	}
	return n
}

func hasText(root *html.Node) bool {
	for n := root; n != nil; n = dom.Next(n, root) {
		if n.Type == html.TextNode && strings.TrimSpace(n.Data) != "" {
			return true
		}
	}
	return false
}

// standsAlone reports a text or an inline element that has a line to itself.
func standsAlone(n *html.Node) bool {
	edge := func(step func(*html.Node) *html.Node) bool {
		next := step(n)
		for next != nil && (next.Type == html.CommentNode || next.Type == html.TextNode && measure(next).text == 0) {
			next = step(next)
		}
		return next == nil || isBox(next)
	}
	return edge(func(n *html.Node) *html.Node { return n.PrevSibling }) && edge(func(n *html.Node) *html.Node { return n.NextSibling })
}

func inOrder(root *html.Node, nodes []*html.Node) (ordered []*html.Node) {
	if len(nodes) == 0 {
		return nil
	}
	set := map[*html.Node]bool{}
	for _, n := range nodes {
		set[n] = true
	}
	for n := range root.Descendants() {
		if set[n] {
			ordered = append(ordered, n)
		}
	}
	return ordered
}
