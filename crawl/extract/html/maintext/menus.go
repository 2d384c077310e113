package maintext

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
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
	// A list after the last sentence is often what that sentence announced, so only columns and named boxes go.
	for inner := last; inner != root; inner = inner.Parent {
		for n := inner.NextSibling; n != nil; n = n.NextSibling {
			menus = appendMenus(menus, n, func(n *html.Node) bool {
				return (n.DataAtom == atom.Td && n.Parent == inner.Parent || namedKind(n)&(clutter|extra) != 0) && isMenu(n)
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

// removeLinkBars removes the lines that hold nothing but links and separators: "Home | About | Contact".
func removeLinkBars(root *html.Node) {
	var bars []*html.Node
	for n := root; n != nil; n = dom.Next(n, root) {
		if !isLink(n) || !startsLine(n) {
			continue
		}
		if line := linkBarFrom(n); line != nil && !inContent(n) {
			bars = append(bars, line...)
		}
	}
	if len(bars) > 0 && measureAll(bars).text < measure(root).text {
		remove(bars...)
	}
}

func startsLine(n *html.Node) bool {
	before := n.PrevSibling
	if before != nil && before.Type == html.TextNode && strings.Trim(before.Data, separators+blanks) == "" {
		before = before.PrevSibling
	}
	return before == nil || dom.IsBlock(before)
}

const (
	separators = "|·•-–—/:[]»>"
	blanks     = " \t\r\n\u00a0"
)

// linkBarFrom returns the nodes from a link to the end of its line, if they make a bar.
func linkBarFrom(link *html.Node) []*html.Node {
	var line []*html.Node
	links, parted := 0, false
	for n := link; n != nil && !dom.IsBlock(n); n = n.NextSibling {
		switch {
		case isLink(n) && measure(n).text <= 2*maxMenuEntry:
			links++
		case n.Type == html.TextNode && strings.Trim(n.Data, separators+blanks) == "":
			parted = parted || strings.ContainsAny(n.Data, separators)
		default:
			return nil
		}
		line = append(line, n)
	}
	if links < 2 || !parted {
		return nil
	}
	return line
}

// inContent reports the places where such a line is an entry of a list, a table of data or code.
func inContent(n *html.Node) bool {
	return dom.Inside(n, atom.Li) || dom.Inside(n, atom.Dl) || dom.Inside(n, atom.Pre) || dom.Inside(n, atom.Code) ||
		dom.IsHeading(n.Parent) || n.Parent.DataAtom == atom.Td && n.Parent.Parent.FirstChild != n.Parent
}
