package maintext

import (
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// maxTeaser is the most that a box says of another page.
const maxTeaser = 600

// teasers finds the boxes that lead to other pages of the site, each by a linked title or by "read more".
func (s *sweeper) teasers() (found []*html.Node) {
	if s.listing {
		return nil
	}
	for _, title := range outermostWhere(s.root, s.opensTeaser) {
		box := title
		for box.Parent != s.root && !s.protected[box.Parent] && isCard(box.Parent) && s.isSmall(box.Parent) {
			box = box.Parent
		}
		if box != title || s.Article && (!dom.IsHeading(title) || !leadsText(title)) || isLink(title) { // or else it is an entry in a list of the best
			found = append(found, box)
		}
	}
	if found = inOrder(s.root, found); !s.Article && 3*measureAll(outermost(found)).text > s.prose {
		return nil // a page that is there to lead to others
	}
	return found
}

func isCard(n *html.Node) bool {
	const maxNodes = 300
	paragraphs, text, nodes := 0, 0, 0
	for inner := range n.Descendants() {
		if inner.DataAtom == atom.P && isParagraph(inner) {
			paragraphs++
		} else if inner.Type == html.TextNode {
			text += measure(inner).text
		}
		if nodes++; nodes > maxNodes || isCode(inner) || paragraphs > 1 || text > maxTeaser {
			return false
		}
	}
	return true
}

func (s *sweeper) opensTeaser(n *html.Node) bool {
	switch {
	case s.protected[n]:
		return false
	case dom.IsHeading(n):
		own := measure(n)
		return own.linkedOver(75) && (own.links == 1 || own.prose() == 0) && s.leadsToOwnPage(dom.First(n, atom.A))
	case isLink(n):
		own := measure(n).text
		return own >= maxMenuEntry && hasBoxes(n) && dom.First(n, atom.Figcaption) == nil && !isDownload(n) ||
			own > 0 && own < 30 && readMore[normalize(dom.Line(n, 40))] && !hasOwnSentenceAfter(n) && s.leadsToOwnPage(n)
	}
	return false
}

func hasOwnSentenceAfter(n *html.Node) bool {
	next := nextWithText(n)
	return next != nil && next.Type == html.TextNode
}

// leadsToOwnPage reports a link to another page of the same site.
func (s *sweeper) leadsToOwnPage(a *html.Node) bool {
	if a == nil {
		return false
	}
	to, err := url.Parse(strings.TrimSpace(dom.Attr(a, "href")))
	if err != nil || to.Fragment != "" || to.Path == "" && to.RawQuery == "" {
		return false
	}
	return to.Host == "" || strings.HasSuffix(to.Host, s.Site)
}

// linkLists finds the blocks of an article that only lead to other pages of its site. Links to elsewhere are its references.
func (s *sweeper) linkLists() []*html.Node {
	if !s.Article || isTechnical(s.root) {
		return nil
	}
	if measure(s.root).linkedOver(70) && s.prose < 500 {
		return nil // an index
	}
	return outermostWhere(s.root, func(n *html.Node) bool {
		switch n.DataAtom {
		case atom.Ul, atom.Div, atom.P, atom.Section:
		default:
			return false
		}
		own := measure(n)
		if !own.linkedOver(75) || own.prose() > 2*minSentence+own.links*10 || s.protected[n] || dom.Inside(n, atom.Li) || dom.Inside(n, atom.Blockquote) || dom.First(n, atom.Table) != nil {
			return false
		}
		if before := previousWithText(n); before != nil && before.DataAtom == atom.P && measure(before).prose() > minSentence &&
			strings.HasSuffix(dom.Line(before, 2000), ":") {
			return false
		}
		if n.DataAtom == atom.Div && own.links > 1 && dom.First(n, atom.Ol) == nil && own.linked < own.links*maxMenuEntry {
			return true
		}
		inward := 0
		for a := range dom.Elements(n) {
			if isLink(a) && s.leadsToOwnPage(a) && !isDownload(a) {
				inward++
			}
		}
		return 2*inward > own.links
	})
}

func isDownload(a *html.Node) bool {
	return dom.ContainsAny(strings.ToLower(dom.Attr(a, "href")), ".pdf", ".doc", ".zip", ".xls", ".jpg", ".png")
}

// isTechnical reports writing in which lists of links, short labels and repeated sentences are content too.
func isTechnical(root *html.Node) bool { return len(outermostWhere(root, isCode)) >= 3 }

func isCode(n *html.Node) bool { return n.DataAtom == atom.Pre || n.DataAtom == atom.Code }

// legalLinks finds the footers and menus that nothing names, by their links to the imprint or the privacy policy.
func (s *sweeper) legalLinks() (found []*html.Node) {
	for _, a := range outermostWhere(s.root, isLink) {
		if measure(a).text > 2*maxMenuEntry || !legalPages[normalize(dom.Line(a, maxLabel))] {
			continue
		}
		var box *html.Node
		for n := a; n != s.root && !s.protected[n] && isCard(n) && s.isSmall(n); n = n.Parent {
			if own := measure(n); own.prose() > 200 || own.prose() > minSentence && (box != nil || !own.linkedOver(10)) {
				break
			}
			if isBox(n) {
				box = n
			}
		}
		if box != nil {
			found = append(found, box)
		}
	}
	return inOrder(s.root, found)
}
