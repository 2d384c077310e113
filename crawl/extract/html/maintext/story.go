package maintext

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// headlinedArticle returns the article element that holds the headline and a story, else root.
// Outside it there may be a longer text on another subject.
func headlinedArticle(root *html.Node) *html.Node {
	for _, n := range outermostWhere(root, func(n *html.Node) bool { return n.DataAtom == atom.Article }) {
		if dom.First(n, atom.H1) == nil {
			continue
		}
		if measure(n).prose() >= 3*minStory && !isOneOfMany(n, root) {
			return n
		}
		break
	}
	return root
}

// narrowToStory cuts an article down to its story. Readability only chooses which text that is:
// its own output would lack much of the code, tables and headings, and every data-nosnippet.
func narrowToStory(root *html.Node, title string) {
	if isListing(root, title) {
		return
	}
	c := copier{whole: measure(root), extras: map[*html.Node]bool{}}
	chosen, story := c.runReadability(root)
	if story == nil {
		removeComments(root, c.extras)
		return
	}
	if isOneOfMany(story, root) || continuesOutside(story, root, c.extras) {
		return
	}
	// In technical writing, lists of links and one-line steps are content too, as short posts are in a thread.
	keepAll := len(outermostWhere(story, isCode)) >= 3 || holdsPosts(story)
	for n := root; n != nil; {
		switch {
		case c.extras[n] && !dom.Inside(n, atom.Table), !keepAll && isTeaser(n):
			n.FirstChild, n.LastChild = nil, nil
		case n.Type == html.TextNode && keepAll && holds(story, n):
		case n.Type == html.TextNode && !chosen[n]:
			n.Data = " "
		case n.DataAtom == atom.Pre, n.DataAtom == atom.H1 && isOwnHeadline(n, title), alwaysKept(n, story, c.extras):
			n = dom.Skip(n, root)
			continue
		}
		n = dom.Next(n, root)
	}
}

// removeComments serves a post too short to be found as a story. Where there is no post, the comments are a thread.
func removeComments(root *html.Node, extras map[*html.Node]bool) {
	comments := outermostWhere(root, func(n *html.Node) bool { return extras[n] && isComments(n) })
	rest := measure(root).prose()
	for _, n := range comments {
		rest -= measure(n).prose()
	}
	if rest >= 2*minSentence {
		remove(comments...)
	}
}

func isCode(n *html.Node) bool { return n.DataAtom == atom.Pre || n.DataAtom == atom.Code }

// isTeaser reports a paragraph or a heading that is little but a link to another story.
func isTeaser(n *html.Node) bool {
	if n.DataAtom != atom.P && !dom.IsHeading(n) {
		return false
	}
	s := measure(n)
	if s.links != 1 || !s.linkedOver(75) || s.linked < maxMenuEntry {
		return false
	}
	// A heading may link to itself, and a bare address is a reference.
	link := dom.First(n, atom.A)
	return !strings.Contains(dom.Attr(link, "href"), "#") && strings.Count(dom.Line(link, maxHeadingBytes), " ") >= 3
}

// isOwnHeadline reports a headline that says something which the title does not.
func isOwnHeadline(h1 *html.Node, title string) bool {
	return measure(h1).links == 0 && !strings.Contains(title, dom.Line(h1, maxHeadingBytes))
}

// alwaysKept reports the parts within a story that stay, whatever Readability chose.
func alwaysKept(n, story *html.Node, extras map[*html.Node]bool) bool {
	if n.Type != html.ElementNode {
		return false
	}
	switch n.DataAtom {
	case atom.Table, atom.Dl, atom.Code, atom.Blockquote:
	case atom.H2, atom.H3, atom.H4:
		if measure(n).text == 0 || !leadsText(n) || measure(n).linkedOver(50) {
			return false
		}
	case atom.P, atom.Div, atom.Li:
		if !isParagraph(n) && (n.DataAtom != atom.P || !isCodeOrTable(nextWithText(n))) {
			return false
		}
	default:
		return false
	}
	for outer := n; outer != nil && !extras[outer]; outer = outer.Parent {
		if outer == story {
			return n != story
		}
	}
	return false
}

// leadsText reports whether running text, code or a table follows a heading, and no list of other stories.
func leadsText(heading *html.Node) bool {
	n := nextWithText(heading)
	if n == nil {
		return false
	}
	s := measure(n)
	return !s.linkedOver(50) && (s.prose() >= minSentence || isCodeOrTable(n) || isCodeOrTable(nextWithText(n)))
}

// isCodeOrTable reports a block whose introducing line is kept, however short that is.
func isCodeOrTable(n *html.Node) bool {
	return n != nil && (n.DataAtom == atom.Pre || n.DataAtom == atom.Table || n.DataAtom == atom.Dl)
}

func nextWithText(n *html.Node) *html.Node {
	n = n.NextSibling
	for n != nil && measure(n).text == 0 {
		n = n.NextSibling
	}
	return n
}

func isParagraph(n *html.Node) bool {
	for child := range n.ChildNodes() {
		if dom.IsBlock(child) || child.DataAtom == atom.Span && namedKind(child)&extra != 0 {
			return false
		}
	}
	return measure(n).prose() >= 2*minSentence
}
