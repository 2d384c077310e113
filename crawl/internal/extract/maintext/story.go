package maintext

import (
	"log/slog"
	"strconv"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/internal/extract/dom"
)

const (
	// Readability's cost grows with elements times depth. No story needs more than this.
	maxStoryWork = 500_000
	// Below this many bytes it is not clear that the story was found.
	minStory = 250
)

// narrowToStory cuts an article down to its story. Readability only votes on which text that is:
// its own output would lack much of the code, tables and headings, and all of our marks.
func narrowToStory(root *html.Node, title string) {
	c := copier{whole: measure(root), extras: map[*html.Node]bool{}}
	chosen, story := c.vote(root)
	if story == nil || isOneOfMany(story, root) || goesOnOutside(story, root, c.extras) {
		return
	}
	// In technical writing, lists of links and one-line steps are content too, as short posts are in a thread.
	keepAll := len(outermostWhere(story, isCode)) >= 3 || holdsPosts(story)
	for n := root; n != nil; {
		switch {
		case c.extras[n] && dom.First(n, atom.H1) == nil && !dom.Inside(n, atom.Table), !keepAll && isTeaser(n):
			n.FirstChild, n.LastChild = nil, nil
		case n.Type == html.TextNode && keepAll && holds(story, n):
		case n.Type == html.TextNode && !chosen[n]:
			n.Data = " "
		case n.DataAtom == atom.Pre, n.DataAtom == atom.H1 && isOwnHeadline(n, title), belongs(n, story, c.extras):
			n = dom.Skip(n, root)
			continue
		}
		n = dom.Next(n, root)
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

// belongs reports the parts within a story that stay, however Readability voted.
func belongs(n, story *html.Node, extras map[*html.Node]bool) bool {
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
		if !isParagraph(n) {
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

// leadsText reports whether running text follows a heading, and no list of other stories.
func leadsText(heading *html.Node) bool {
	for n := heading.NextSibling; n != nil; n = n.NextSibling {
		if s := measure(n); s.text > 0 {
			return s.prose() >= minSentence && !s.linkedOver(50)
		}
	}
	return false
}

func isParagraph(n *html.Node) bool {
	for child := range n.ChildNodes() {
		if dom.IsBlock(child) || child.DataAtom == atom.Span && namedKind(child)&extra != 0 {
			return false
		}
	}
	return measure(n).prose() >= 2*minSentence
}

// goesOnOutside reports code or definitions outside the story, which mark a manual with several parts.
func goesOnOutside(story, root *html.Node, extras map[*html.Node]bool) bool {
	outside := 0
	for _, n := range outermostWhere(root, func(n *html.Node) bool {
		return n == story || extras[n] || isCode(n) || n.DataAtom == atom.Dl
	}) {
		if n != story && !extras[n] && !holds(n, story) && (n.DataAtom != atom.Dl || measure(n).prose() > minStory) {
			outside++
		}
	}
	return outside >= 2 && story != root
}

// vote returns the pieces of text that Readability keeps and the element that holds them all, or nil.
func (c *copier) vote(root *html.Node) (chosen map[*html.Node]bool, story *html.Node) {
	doc := &html.Node{Type: html.DocumentNode}
	body := &html.Node{Type: html.ElementNode, DataAtom: atom.Body, Data: "body"}
	doc.AppendChild(&html.Node{Type: html.ElementNode, DataAtom: atom.Html, Data: "html"})
	doc.FirstChild.AppendChild(body)
	if c.copyChildren(body, root, 1); c.work > maxStoryWork {
		return nil, nil
	}
	parser := readability.NewParser()
	parser.Logger = slog.New(slog.DiscardHandler)
	article, err := parser.ParseAndMutate(doc, nil)
	if err != nil || article.Node == nil || measure(article.Node).text < minStory {
		return nil, nil
	}
	chosen = map[*html.Node]bool{}
	for n := range article.Node.Descendants() {
		if i, err := strconv.Atoi(dom.Attr(n, serial)); err == nil && n.Type == html.TextNode {
			text := c.originals[i]
			chosen[text] = true
			if story == nil {
				story = text.Parent
			}
			story = commonAncestor(story, text)
		}
	}
	return chosen, story
}

// serial is the attribute by which a copied piece of text leads back to its original.
const serial = "serial"

// A copier copies a page for Readability, without the parts that are named as no part of a story.
type copier struct {
	whole     size
	originals []*html.Node
	extras    map[*html.Node]bool
	work      int
}

func (c *copier) copyChildren(to, from *html.Node, depth int) {
	for n := from.FirstChild; n != nil && c.work <= maxStoryWork; n = n.NextSibling {
		if n.Type == html.CommentNode || n.Type == html.ElementNode && c.isExtra(n) {
			c.extras[n] = true
			continue
		}
		twin := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data}
		for _, a := range n.Attr {
			if a.Key == "class" || a.Key == "id" || a.Key == "href" || a.Key == "role" || a.Key == "itemprop" {
				twin.Attr = append(twin.Attr, a)
			}
		}
		if n.Type == html.TextNode && measure(n).text > 0 {
			twin.Attr = []html.Attribute{{Key: serial, Val: strconv.Itoa(len(c.originals))}}
			c.originals = append(c.originals, n)
		}
		c.work += depth
		to.AppendChild(twin)
		c.copyChildren(twin, n, depth+1)
	}
}

func (c *copier) isExtra(n *html.Node) bool {
	if n.DataAtom == atom.Figcaption {
		return true
	}
	if namedKind(n)&extra == 0 || dom.Inside(n, atom.Pre) || dom.Inside(n, atom.Code) || dom.Inside(n, atom.Blockquote) {
		return false
	}
	if dom.HasToken(dom.Attr(n, "class")+" "+dom.Attr(n, "id"), "comments", "commentlist", "comment-list", "comments-area") {
		return dom.First(n, atom.H1) == nil
	}
	// A box of social media may hold a quoted post, and a large one is a wrapper with a misleading name.
	if dom.First(n, atom.Blockquote) != nil {
		return false
	}
	return 4*measure(n).prose() < c.whole.prose()
}

// isOneOfMany reports whether the story is one post of a thread, one entry of a listing or one
// section of a manual: whether elements built like it stand beside it with text of their own.
func isOneOfMany(story, root *html.Node) bool {
	for n := story; n != root; n = n.Parent {
		for sibling := range n.Parent.ChildNodes() {
			if sibling == n || !alike(sibling, n) {
				continue
			}
			if s := measure(sibling); s.prose() >= minSentence && !s.linkedOver(30) {
				return true
			}
		}
	}
	return false
}

func holdsPosts(story *html.Node) bool {
	posts := 0
	for n := range story.ChildNodes() {
		if n.DataAtom == atom.Article || n.DataAtom == atom.Div && postName.MatchString(firstClass(n)) {
			posts++
		}
	}
	return posts > 1
}

func alike(a, b *html.Node) bool {
	if a.Type != html.ElementNode || a.Data != b.Data {
		return false
	}
	class := firstClass(a)
	return class == firstClass(b) &&
		(a.DataAtom == atom.Article || a.DataAtom == atom.Table || a.DataAtom == atom.Section && class == "" || postName.MatchString(class))
}
