package maintext

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/internal/extract/dom"
)

const (
	// Menu entries are a word or two; the entries of a listing are titles.
	maxMenuEntry = 24
	// A piece of text this long is a sentence, not a label.
	minSentence = 40
)

// removeUnnamedMenus serves pages whose markup names nothing, such as old table layouts. There a
// menu is a block of short links that comes before the content begins or after it has ended.
func removeUnnamedMenus(root *html.Node) {
	first, last := contentBounds(root)
	if first == nil {
		return
	}
	var menus []*html.Node
	for inner := first; inner != root; inner = inner.Parent {
		for n := inner.PrevSibling; n != nil; n = n.PrevSibling {
			menus = appendMenus(menus, n, isMenu)
		}
	}
	// A list after the last sentence is often what that sentence announced, so only bars and columns go.
	for inner := last; inner != root; inner = inner.Parent {
		for n := inner.NextSibling; n != nil; n = n.NextSibling {
			menus = appendMenus(menus, n, func(n *html.Node) bool {
				return (n.DataAtom == atom.Td && n.Parent == inner.Parent || isBar(n)) && isMenu(n)
			})
		}
	}
	remove(menus...)
}

func appendMenus(menus []*html.Node, n *html.Node, isMenu func(*html.Node) bool) []*html.Node {
	if n.Type == html.ElementNode && isMenu(n) {
		return append(menus, n)
	}
	return append(menus, outermostWhere(n, isMenu)...)
}

// contentBounds returns the first and the last piece of text that is a sentence or a title.
func contentBounds(root *html.Node) (first, last *html.Node) {
	for n := root; n != nil; {
		if isLink(n) {
			n = dom.Skip(n, root)
			continue
		}
		if n.Type == html.TextNode {
			title := n.Parent.DataAtom == atom.H1 || n.Parent.DataAtom == atom.H2
			if s := measure(n); s.text >= minSentence || title && s.text > 0 {
				if last = n; first == nil {
					first = n
				}
			}
		}
		n = dom.Next(n, root)
	}
	return first, last
}

func isMenu(n *html.Node) bool {
	if !dom.IsBlock(n) && n.DataAtom != atom.Td || dom.IsHeading(n) {
		return false
	}
	s := measure(n)
	return s.links >= 2 && s.linkedOver(60) && s.linked <= maxMenuEntry*s.links && dom.First(n, atom.H1) == nil
}

// isBar reports a paragraph that is one line of links, as in "Home | About | Contact".
func isBar(n *html.Node) bool {
	if n.DataAtom != atom.P && n.DataAtom != atom.Div && n.DataAtom != atom.Center {
		return false
	}
	separators := 0
	for child := range n.ChildNodes() {
		if dom.IsBlock(child) && child.DataAtom != atom.Br && child.DataAtom != atom.Hr {
			return false
		}
		if child.Type == html.TextNode {
			switch dom.Tidy(child.Data, 8) {
			case "|", "·", "•", "-", "–", "—", "/", "::", "] [", "»":
				separators++
			}
		}
	}
	return separators > 0
}
