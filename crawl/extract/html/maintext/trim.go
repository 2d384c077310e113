package maintext

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// What is left of an article's clutter has neither a telling name nor a stock phrase, only its shape and its place.

// preamble returns the boxes that stand in the core ahead of the headline, but for a picture or a lead.
func (s *story) preamble() (found []*html.Node) {
	if !dom.Holds(s.core, s.headline) {
		return nil
	}
	for inner := s.headline; inner != s.core; inner = inner.Parent {
		for n := inner.PrevSibling; n != nil; n = n.PrevSibling {
			if isBox(n) && !dom.IsHeading(n) && !s.hasLayout(n) && !hasStructure(n) && (s.weights[n] < minSentence/2 || measure(n).linkedOver(15)) {
				found = append(found, n)
			}
		}
	}
	return found
}

// appendages returns the boxes of links that follow an article's last paragraph.
func (s *story) appendages() (found []*html.Node) {
	var last *html.Node
	for n := range dom.Elements(s.core) {
		if s.isOwnParagraph(n) {
			last = n
		}
	}
	for inner := last; inner != nil && inner != s.core; inner = inner.Parent {
		for n := inner.NextSibling; n != nil; n = n.NextSibling {
			if isWrapper(n) && !alike(n, inner) && !hasStructure(n) && s.isAppendage(n) {
				found = append(found, n)
			}
		}
	}
	return found
}

func (s *story) isAppendage(n *html.Node) bool {
	own := measure(n)
	if s.isInMarked(n) { // the author's own boxes
		return own.linkedOver(40) || own.text < 10
	}
	return s.weights[n] < minSentence && (own.links > 0 || !isWritten(n)) || own.linkedOver(15)
}

// isWritten reports a box with a heading, a paragraph, a list or a sentence. Buttons and counters have bare labels.
func isWritten(root *html.Node) bool {
	for n := range dom.Elements(root) {
		if isFlow(n) && hasText(n) || hasOwnSentence(n) {
			return true
		}
	}
	return endsSentence(root)
}

// endsSentence reports a short text of several words and a full stop.
func endsSentence(n *html.Node) bool {
	text := dom.Line(n, 2*minSentence)
	return strings.Contains(text, " ") && strings.HasSuffix(text, ".") && !strings.HasSuffix(text, "..")
}

func isWrapper(n *html.Node) bool {
	return n.DataAtom == atom.Div || n.DataAtom == atom.Section || n.DataAtom == atom.Aside || n.DataAtom == atom.Footer
}

// hasStructure reports a box with code, a quotation, a caption, or a list or table of facts.
func hasStructure(root *html.Node) bool {
	for n := root; n != nil; {
		switch n.DataAtom {
		case atom.Pre, atom.Blockquote, atom.Figcaption:
			return true
		case atom.Table, atom.Ul, atom.Ol, atom.Dl:
			if own := measure(n); own.text > 0 && !own.linkedOver(60) {
				return true
			}
			n = dom.Skip(n, root)
		default:
			if dom.ContainsAny(dom.Attr(n, "class"), "caption", "footnote") {
				return true
			}
			n = dom.Next(n, root)
		}
	}
	return false
}

// repeats returns the captions, headlines and paragraphs that a page has already given, as it does for a second size of screen.
func repeats(root *html.Node) []*html.Node {
	const longest = 1500
	seen := map[string]bool{}
	return outermostWhere(root, func(n *html.Node) bool {
		if !isBox(n) || hasBoxes(n) {
			return false
		}
		if own := measure(n).text; own < minSentence || own > longest {
			return false
		}
		text := dom.Line(n, 2*longest)
		again := seen[text]
		seen[text] = true
		return again && (n.DataAtom == atom.Div || n.DataAtom == atom.Figcaption || n.DataAtom == atom.H1 || isParagraph(n) || dom.Inside(n, atom.Figure)) && !inCode(n)
	})
}

// strayLabels returns the words that stand alone in a box among an article's paragraphs, as those of buttons and counters do.
func strayLabels(root *html.Node) []*html.Node {
	return outermostWhere(root, func(n *html.Node) bool {
		if !isWrapper(n) || dom.Inside(n, atom.Li) || dom.Inside(n, atom.Dl) || inCode(n) {
			return false
		}
		if own := measure(n).text; own == 0 || own > maxMenuEntry || hasStructure(n) || endsSentence(n) {
			return false
		}
		for inner := range dom.Elements(n) {
			if isFlow(inner) || inner.DataAtom == atom.Strong || inner.DataAtom == atom.B {
				return false
			}
		}
		// One of a row is an item of a list, and one before a text may be its title.
		before, after := previousWithText(n), nextWithText(n)
		return (before == nil || !alike(before, n)) && (after == nil || !alike(after, n) && measure(n).links > 0)
	})
}

// emptyHeadings returns the headings at the end whose boxes have gone.
func emptyHeadings(root, headline *html.Node) (found []*html.Node) {
	prose := false
	for n := root; n != nil; {
		if dom.IsHeading(n) {
			if prose && n != headline && measure(n).text < minSentence {
				found = append(found, n)
			} else {
				found = nil
			}
			n = dom.Skip(n, root)
			continue
		}
		if n.Type == html.TextNode && hasText(n) {
			found, prose = nil, true
		}
		n = dom.Next(n, root)
	}
	return found
}
