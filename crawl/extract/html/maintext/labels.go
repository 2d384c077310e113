package maintext

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// labelled finds clutter by its wording.
func (s *sweeper) labelled() (found []*html.Node) {
	seen := 0 // the prose so far
	for n := s.root.FirstChild; n != nil; {
		if n.DataAtom == atom.Pre || n.DataAtom == atom.Blockquote || n == s.Headline || n.DataAtom == atom.Table && isDataTable(n) {
			seen += measure(n).prose()
			n = dom.Skip(n, s.root)
			continue
		}
		if n.Type == html.CommentNode || hasBoxes(n) || !isBox(n) && !standsAlone(n) {
			if n.Type == html.TextNode {
				seen += measure(n).text
			}
			n = dom.Next(n, s.root)
			continue
		}
		own, last := measure(n), n
		if own.text > 0 && own.text <= maxNotice && s.isSmall(n) {
			if clutter := s.withLabel(n, phraseOf(dom.Line(n, maxNotice), s.Article), seen); len(clutter) > 0 {
				found, last = append(found, clutter...), clutter[len(clutter)-1]
			}
		}
		if last == n && own.text > maxLabel && dom.First(n, atom.Br) != nil && (len(found) == 0 || found[len(found)-1] != n) {
			n = dom.Next(n, s.root) // it has lines of its own
			continue
		}
		seen += own.prose()
		n = dom.Skip(last, s.root)
	}
	// A box may have been found after a line inside it.
	return inOrder(s.root, found)
}

// withLabel returns a line of clutter together with what it announces.
func (s *sweeper) withLabel(label *html.Node, p phrase, proseBefore int) []*html.Node {
	switch {
	case p == noPhrase:
		return nil
	case p == notice:
		if label.DataAtom == atom.Li && !measure(label).linkedOver(50) || !s.Article && (label.DataAtom == atom.Li || dom.Inside(label, atom.Li)) ||
			dom.IsHeading(label) && (leadsText(label) || !s.Article) ||
			label.DataAtom == atom.Dt || dom.First(label, atom.Code) != nil || inCode(label) {
			return nil // an entry of a list, or the name of a chapter, a term or a command
		}
		return []*html.Node{label}
	case p == topic && (leadsText(label) || !s.Article):
		return nil
	}
	// The label may open a box of its own.
	for label.Parent != s.root && previousWithText(label) == nil && nextWithText(label) == nil {
		label = label.Parent
	}
	ends := p == replies && proseBefore >= 2*minSentence && !s.Thread && !measure(label).linkedOver(50)
	if box := label.Parent; box != s.root && previousWithText(label) == nil && !s.protected[box] && (ends || s.isSmall(box)) {
		return []*html.Node{box}
	}
	found := []*html.Node{label}
	for n := nextWithText(label); n != nil && !s.protected[n]; n = nextWithText(n) {
		own := measure(n)
		if !own.linkedOver(40) && (!ends || n.DataAtom == atom.P || proseBefore < 300) {
			break
		}
		found = append(found, n)
	}
	return found
}
