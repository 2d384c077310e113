package maintext

import (
	"log/slog"
	"strconv"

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
func narrowToStory(root *html.Node) {
	whole := measure(root)
	chosen, story := vote(root, whole)
	if story == nil || isOneOfMany(story, root) {
		return
	}
	keepOnly(root, story, chosen)
}

// vote returns the pieces of text that Readability keeps and the element that holds them all, or nil.
func vote(root *html.Node, whole size) (chosen map[*html.Node]bool, story *html.Node) {
	c := copier{whole: whole}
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
	work      int
}

func (c *copier) copyChildren(to, from *html.Node, depth int) {
	for n := from.FirstChild; n != nil && c.work <= maxStoryWork; n = n.NextSibling {
		if n.Type == html.CommentNode || n.Type == html.ElementNode && c.isExtra(n) {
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
	if namedKind(n)&extra == 0 || dom.Inside(n, atom.Pre) || dom.Inside(n, atom.Blockquote) || dom.First(n, atom.Blockquote) != nil {
		return false
	}
	return 4*measure(n).prose() < c.whole.prose()
}

// isOneOfMany reports whether the story is one post of a thread, one entry of a listing or one
// section of a manual: whether elements built like it stand beside it and say as much.
func isOneOfMany(story, root *html.Node) bool {
	own := measure(story).prose()
	for n := story; n != root; n = n.Parent {
		peers := 0
		for sibling := range n.Parent.ChildNodes() {
			if sibling != n && alike(sibling, n) {
				peers += measure(sibling).prose()
			}
		}
		if 2*peers > own {
			return true
		}
	}
	return false
}

func alike(a, b *html.Node) bool {
	if a.Type != html.ElementNode || a.Data != b.Data {
		return false
	}
	class := firstClass(a)
	return class == firstClass(b) && (a.DataAtom == atom.Section && class == "" || postName.MatchString(class))
}

// keepOnly removes the text that was not chosen, except for the structure within the story.
func keepOnly(root, story *html.Node, chosen map[*html.Node]bool) {
	for n := root; n != nil; {
		if n.Type == html.ElementNode && isStructure(n, story) {
			n = dom.Skip(n, root)
			continue
		}
		if n.Type == html.TextNode && !chosen[n] {
			n.Data = " "
		}
		n = dom.Next(n, root)
	}
}

func isStructure(n, story *html.Node) bool {
	switch n.DataAtom {
	case atom.Pre:
		return true
	case atom.Table, atom.Dl, atom.Code:
		return n != story && holds(story, n)
	case atom.H2, atom.H3, atom.H4:
		return n.Parent == story && !measure(n).linkedOver(50)
	}
	return false
}
