// Package maintext finds what a page says, without the menus and footers around it.
//
// It removes what a browser would not show, keeps to the part that the page marks as main, and
// prunes boilerplate by role, name and share of links. An article is then narrowed to its story.
package maintext

import (
	"slices"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
	"freshet/internal/page"
)

// Options say what is known of a page beforehand.
type Options struct {
	// Select, if it matches, is the main text. Omit is left out of it. Either may be nil.
	Select, Omit goquery.Matcher
	// Article says that the page's metadata call it an article.
	Article bool
	Title   string
}

// Main is the main part of a page.
type Main struct {
	// Text has a newline between blocks.
	Text         string
	Headings     []string
	Unquotable   []page.Span
	AsksPassword bool
	page.Outline
}

// Read returns the main part of a page's body, which it takes apart in doing so.
func Read(body *html.Node, opts Options) Main {
	doc := goquery.NewDocumentFromNode(body.Parent)
	if opts.Omit != nil {
		doc.FindMatcher(opts.Omit).Empty()
	}
	if opts.Select != nil {
		if chosen := outermost(doc.FindMatcher(opts.Select).Nodes); len(chosen) > 0 {
			for _, n := range chosen {
				removeHidden(n)
			}
			return write(chosen...)
		}
	}
	removeHidden(body)
	root := mainPart(body)
	removeBoilerplate(root, root != body)
	if opts.Article {
		root = headlinedArticle(root)
		narrowToStory(root, opts.Title)
	}
	return write(root)
}

// outermost drops the nodes that lie inside an earlier one. They come in document order.
func outermost(nodes []*html.Node) []*html.Node {
	var last *html.Node
	return slices.DeleteFunc(nodes, func(n *html.Node) bool {
		if last != nil && holds(last, n) {
			return true
		}
		last = n
		return false
	})
}

// holds reports whether n is outer or lies inside it.
func holds(outer, n *html.Node) bool {
	for n != nil && n != outer {
		n = n.Parent
	}
	return n != nil
}

// mainPart returns the element that the page marks as main, else the body.
func mainPart(body *html.Node) *html.Node {
	var mains []*html.Node
	for n := body; n != nil; {
		if n == body || n.DataAtom != atom.Main && dom.Attr(n, "role") != "main" {
			n = dom.Next(n, body)
			continue
		}
		if measure(n).text > 0 {
			mains = append(mains, n)
		}
		n = dom.Skip(n, body)
	}
	if len(mains) == 0 {
		return body
	}
	root := commonAncestor(mains[0], mains[len(mains)-1])
	// Some themes close the element after a banner, ahead of the text.
	if own := measure(root); own.text < 200 && measure(body).prose() > 2000 {
		return body
	}
	return root
}

func commonAncestor(a, b *html.Node) *html.Node {
	for !holds(a, b) {
		a = a.Parent
	}
	return a
}
