package maintext

import (
	"log/slog"
	"strconv"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

const (
	// Readability's cost grows with elements times depth. No story needs more than this.
	maxStoryWork = 500_000
	// Below this many bytes it is not clear that the story was found.
	minStory = 250
)

// runReadability returns the pieces of text that Readability keeps and the element that holds them all, or nil.
func (c *copier) runReadability(root *html.Node) (chosen map[*html.Node]bool, story *html.Node) {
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
		if i, err := strconv.Atoi(dom.Attr(n, originAttribute)); err == nil && n.Type == html.TextNode {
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

// originAttribute is the attribute by which a copied piece of text leads back to its original.
const originAttribute = "serial"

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
		clone := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data}
		for _, a := range n.Attr {
			if a.Key == "class" || a.Key == "id" || a.Key == "href" || a.Key == "role" || a.Key == "itemprop" {
				clone.Attr = append(clone.Attr, a)
			}
		}
		if n.Type == html.TextNode && measure(n).text > 0 {
			clone.Attr = []html.Attribute{{Key: originAttribute, Val: strconv.Itoa(len(c.originals))}}
			c.originals = append(c.originals, n)
		}
		c.work += depth
		to.AppendChild(clone)
		c.copyChildren(clone, n, depth+1)
	}
}

func (c *copier) isExtra(n *html.Node) bool {
	if n.DataAtom == atom.Figcaption {
		return true
	}
	comments := isComments(n)
	if namedKind(n)&extra == 0 && !comments || dom.Inside(n, atom.Pre) || dom.Inside(n, atom.Code) || dom.Inside(n, atom.Blockquote) || dom.First(n, atom.H1) != nil {
		return false
	}
	if comments {
		return true
	}
	// A box of social media may hold a quoted post, and a large one is a wrapper with a misleading name.
	if dom.First(n, atom.Blockquote) != nil {
		return false
	}
	return 4*measure(n).prose() < c.whole.prose()
}
