package maintext

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// Below this weight it is not clear that a story was found.
const minStory = 120

// A story is the run of prose that a page is for. Its core is the element that holds most of it.
type story struct {
	root, core, headline *html.Node
	// post is the article element around the headline, or else the root.
	post *html.Node
	// marked is the element that the page calls its text, if any.
	marked *html.Node
	// article says that the page has nothing else to say, so what is in doubt goes.
	article bool
	// weights has each block's prose, less its links. What precedes the headline counts little.
	weights      map[*html.Node]int
	pastHeadline bool
	// depths has the depth of each paragraph.
	depths map[*html.Node]int
	// layout is how the core sets most of its paragraphs.
	layout layout
}

// narrowToStory removes what stands around the headline, the lead, the core and the parts that continue it.
func narrowToStory(root *html.Node, opts Options) {
	s := story{root: root, article: opts.Article, weights: map[*html.Node]int{}, depths: map[*html.Node]int{}, pastHeadline: true}
	if dom.Holds(root, opts.Headline) {
		s.headline, s.pastHeadline = opts.Headline, false
	}
	s.post, s.marked = headlinedArticle(root, s.headline, 500), markedBody(root, s.headline)
	s.weigh(root, 0)
	if s.core = s.findCore(); s.core == nil || continuesOutside(s.core, root) {
		return
	}
	if (!s.article || isTechnical(root) && root.DataAtom == atom.Main) && 5*measure(s.core).prose() < 2*measure(root).prose() {
		return // a front page or a shop, whose boxes are all its content
	}
	s.layout = s.commonLayout()
	remove(s.surroundings()...)
	if s.article {
		remove(s.preamble()...)
	}
	if s.article && s.layout.isOfParagraphs && !isTechnical(root) {
		remove(s.appendages()...)
		remove(strayLabels(root)...)
		remove(repeats(root)...)
		remove(emptyHeadings(root, s.headline)...)
	}
}

// weigh notes the weights of the blocks under n. It returns their sum, and the size of the text that is in none of them.
func (s *story) weigh(n *html.Node, depth int) (weight int, loose size) {
	if n.Type == html.TextNode {
		return 0, measure(n)
	}
	s.pastHeadline = s.pastHeadline || n == s.headline
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		w, text := s.weigh(child, depth+1)
		weight += w
		loose.add(text)
	}
	if isLink(n) {
		loose.linked, weight = loose.text, -max(weight, -weight)
	}
	if !isBox(n) && n != s.root {
		return weight, loose
	}
	if loose.prose() >= 2*minSentence && (n.DataAtom == atom.P || n.DataAtom == atom.Div && weight == 0) {
		s.depths[n] = depth
	}
	own := lineWeight(n, loose)
	if own > 0 && !s.pastHeadline {
		own /= 3
	}
	if weight += own; n == s.marked && weight > 0 {
		weight *= 2
	}
	if weight != 0 {
		s.weights[n] = weight
	}
	return weight, size{}
}

func isBox(n *html.Node) bool {
	return dom.IsBlock(n) || n.DataAtom == atom.Td || n.DataAtom == atom.Th
}

func lineWeight(n *html.Node, s size) int {
	switch {
	case s.linkedOver(70):
		return -min(s.text, 400) / 2
	case dom.IsHeading(n), n.DataAtom == atom.Figcaption:
		return 0
	case s.prose() >= 2*minSentence:
		return s.prose()
	case s.prose() >= minSentence, n.DataAtom != atom.Div:
		return s.prose() / 2
	}
	return 0
}

// findCore returns the innermost element with most of the weight of the heaviest.
func (s *story) findCore() (core *html.Node) {
	most := minStory
	for n := range dom.Elements(s.post) {
		if s.weights[n] >= most {
			core, most = n, s.weights[n]
		}
	}
	if core == nil {
		return nil
	}
	for n := range dom.Elements(core) {
		if 10*s.weights[n] >= 7*most && !isFlow(n) && dom.Holds(core, n) && !isItem(n, core) {
			core = n
		}
	}
	for (isFlow(core) || isGrid(core)) && core != s.root {
		core = core.Parent
	}
	return core
}

// isGrid reports a table, or the body of one, whose weight is spread over its rows. Those of a layout are not.
func isGrid(n *html.Node) bool {
	return n.DataAtom == atom.Tbody || n.DataAtom == atom.Table && dom.First(n, atom.Th) != nil
}

// isItem reports an element in a list or a quotation within the core, which cannot stand for it.
func isItem(n, core *html.Node) bool {
	for ; n != core; n = n.Parent {
		if n.DataAtom == atom.Li || n.DataAtom == atom.Blockquote || n.DataAtom == atom.Dd {
			return true
		}
	}
	return false
}

// headlinedArticle returns the article element that holds the headline and some prose, else root.
// Outside it there may be a longer text on another subject.
func headlinedArticle(root, headline *html.Node, prose int) *html.Node {
	if !dom.Holds(root, headline) {
		return root
	}
	for n := headline; n != nil && n != root; n = n.Parent {
		if isPost(n) && measure(n).prose() >= prose {
			return n
		}
	}
	return root
}

func isPost(n *html.Node) bool {
	return n.DataAtom == atom.Article || dom.HasToken(dom.Attr(n, "class"), "hentry", "h-entry")
}

// isFlow reports the elements that running text is made of.
func isFlow(n *html.Node) bool {
	switch n.DataAtom {
	case atom.P, atom.Ul, atom.Ol, atom.Li, atom.Dl, atom.Pre, atom.Blockquote, atom.Figure, atom.Details:
		return true
	}
	return dom.IsHeading(n)
}

// surroundings walks from the core up to the root, and returns what is no part of the story.
func (s *story) surroundings() (outside []*html.Node) {
	// near holds until the walk has passed the element that has both the headline and the core.
	ahead := s.headline != nil && !dom.Holds(s.core, s.headline) && precedes(s.headline, s.core)
	near := ahead || s.headline == nil
	for inner := s.core; inner != s.root; inner = inner.Parent {
		wasAhead := ahead
		for n := inner.PrevSibling; n != nil; n = n.PrevSibling {
			switch {
			case ahead:
				outside, ahead = append(outside, s.besideLead(n)...), !dom.Holds(n, s.headline)
			case !s.continues(n, inner, s.headline == nil && near):
				outside = append(outside, n)
			}
		}
		for n := inner.NextSibling; n != nil; n = n.NextSibling {
			if !dom.Holds(n, s.headline) && !s.continues(n, inner, near) && !s.isIndex(n, inner) {
				outside = append(outside, n)
			}
		}
		if s.headline != nil && (ahead || !wasAhead) {
			near = ahead
		} else {
			near = near && s.headline == nil && measure(inner.Parent).text < 2*measure(s.core).text
		}
		near = near && inner.DataAtom != atom.Td || ahead
	}
	return outside
}

func precedes(a, b *html.Node) bool {
	for n := range dom.Elements(commonAncestor(a, b)) {
		if n == a || n == b {
			return n == a
		}
	}
	return false
}

// besideLead returns the parts of an element ahead of the core that are neither the headline nor the lead.
func (s *story) besideLead(n *html.Node) (outside []*html.Node) {
	switch {
	case n == s.headline, !s.article && !dom.Holds(n, s.headline), n.DataAtom == atom.Pre, isDataTable(n):
		return nil
	case dom.Holds(n, s.headline):
		past := false
		for child := range n.ChildNodes() {
			if past = past || dom.Holds(child, s.headline); past {
				outside = append(outside, s.besideLead(child)...)
			} else if !dom.IsHeading(child) || measure(child).links > 0 { // a heading here is the kicker
				outside = append(outside, child)
			}
		}
		return outside
	case n.Type == html.ElementNode && !isFlow(n) && hasBoxes(n) && !s.hasLayout(n):
		for child := range n.ChildNodes() {
			if isBox(child) || !hasOwnSentence(n) {
				outside = append(outside, s.besideLead(child)...)
			}
		}
		return outside
	}
	own := measure(n)
	if own.linkedOver(60) || own.prose() < minSentence && !dom.IsHeading(n) && n.DataAtom != atom.Figure && !endsSentence(n) &&
		(isBox(n) || n.Type != html.TextNode && !hasOwnSentence(n.Parent)) {
		return []*html.Node{n}
	}
	return nil
}

func hasBoxes(n *html.Node) bool {
	for inner := range dom.Elements(n) {
		if inner != n && inner.DataAtom != atom.Br && isBox(inner) {
			return true
		}
	}
	return false
}

// hasOwnSentence reports an element with running text between its blocks. It looks at the first pieces only.
func hasOwnSentence(n *html.Node) bool {
	child := n.FirstChild
	for i := 0; i < 50 && child != nil; i, child = i+1, child.NextSibling {
		if child.Type == html.TextNode && measure(child).text >= minSentence {
			return true
		}
	}
	return false
}

// continues reports whether n goes on with the story. It stands beside inner, which is or holds the core.
func (s *story) continues(n, inner *html.Node, near bool) bool {
	own := measure(n)
	switch {
	case own.text == 0:
		return true
	case isOneOfMany(n, inner) && (n.DataAtom == atom.Section || !s.article || !dom.Holds(inner, s.headline)), s.weights[n] > 0 && s.hasLayout(n):
		return true
	case !s.article && dom.HasToken(firstClass(n), "section", "chapter"):
		return true
	case own.linkedOver(50):
		return !s.article && near && n.DataAtom != atom.Td && (isFlow(n) || n.DataAtom == atom.Table || alike(n, inner) && firstClass(n) != "")
	case s.isInMarked(n) && !own.linkedOver(20) && isWritten(n):
		return true
	case !isBox(n) && !hasBoxes(n):
		return near && (!s.article || hasOwnSentence(n.Parent) || own.links == 0 && dom.Attr(n, "class") == "")
	case near && n.DataAtom == atom.Center:
		return true
	case isFlow(n) || isDataTable(n):
		return near || inner == s.core && (!s.article || s.weights[n] >= 2*minSentence)
	case n.DataAtom == atom.Td:
		return !s.article && own.links == 0 && (near || 3*s.weights[n] > s.weights[s.core])
	case s.article && (near || s.post != s.root && dom.Holds(s.post, n)) && !own.linkedOver(10) && (s.weights[n] >= 500 || hasStructure(n) && s.weights[n] >= minSentence):
		return true
	case s.article: // A page builder gives each heading, list and short text a box of its own.
		return near && (alike(n, inner) && firstClass(n) != "" && own.links <= own.prose()/100 && (s.weights[n] >= 2*minSentence || isWritten(n)) ||
			own.links == 0 && hasDataTable(n))
	}
	return near && !own.linkedOver(30) || 3*s.weights[n] > s.weights[s.core] || alike(n, inner) && firstClass(n) != "" && !own.linkedOver(20)
}

// isInMarked reports a part of what the page calls its text. An article element has more than that.
func (s *story) isInMarked(n *html.Node) bool {
	return s.marked != nil && s.marked.DataAtom != atom.Article && dom.Holds(s.marked, n)
}

// isIndex reports a long list of links to which the core is only the introduction.
func (s *story) isIndex(n, inner *html.Node) bool {
	const minLinks, maxIntroduction = 20, 800
	if s.article || inner != s.core || n.DataAtom == atom.Td {
		return false
	}
	own := measure(n)
	return own.links >= minLinks && s.weights[s.core] < maxIntroduction && own.text > 3*s.weights[s.core]
}

// isDataTable tells a table of facts from one that lays out a page.
func isDataTable(n *html.Node) bool {
	if n.DataAtom != atom.Table {
		return false
	}
	cells := 0
	for inner := range dom.Elements(n) {
		if inner.DataAtom == atom.Table && inner != n {
			return false
		} else if inner.DataAtom == atom.Td || inner.DataAtom == atom.Th {
			cells++
		}
	}
	own := measure(n)
	return own.text > 0 && !own.linkedOver(60) && cells >= 2
}

func hasDataTable(n *html.Node) bool { return len(outermostWhere(n, isDataTable)) > 0 }

// A layout is what the paragraphs of one story have in common, though pictures and advertisements part their containers.
type layout struct {
	paragraph, container string
	depth                int
	// isOfParagraphs says that they are p elements.
	isOfParagraphs bool
}

func (s *story) layoutOf(n *html.Node) layout {
	l := layout{n.Data + " " + plainClass(n), n.Parent.Data + " " + plainClass(n.Parent), s.depths[n], n.DataAtom == atom.P}
	if plainClass(n) == "" && plainClass(n.Parent) == "" && n.Parent.Parent != nil {
		l.container += " " + plainClass(n.Parent.Parent) + dom.Attr(n.Parent, "id")
	}
	return l
}

// plainClass is the first class, without the number that counts it.
func plainClass(n *html.Node) string { return strings.TrimRightFunc(firstClass(n), unicode.IsDigit) }

func isParagraph(n *html.Node) bool {
	return (n.DataAtom == atom.P || n.DataAtom == atom.Div && !hasBoxes(n)) && measure(n).prose() >= 2*minSentence
}

func (s *story) commonLayout() (common layout) {
	prose := map[layout]int{}
	for n := range dom.Elements(s.core) {
		if s.depths[n] > 0 {
			l := s.layoutOf(n)
			if prose[l] += measure(n).prose(); prose[l] > prose[common] {
				common = l
			}
		}
	}
	return common
}

func (s *story) isOwnParagraph(n *html.Node) bool {
	return s.depths[n] == s.layout.depth && s.depths[n] > 0 && s.layoutOf(n) == s.layout
}

func (s *story) hasLayout(root *html.Node) bool {
	for n := range dom.Elements(root) {
		if s.isOwnParagraph(n) {
			return true
		}
	}
	return false
}
