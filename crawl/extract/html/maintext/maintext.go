// Package maintext finds what a page says, without the menus and footers around it.
//
// It removes what a browser would not show, keeps to the part that the page marks as main, and
// prunes boilerplate by role, name and share of links. It then sweeps out clutter such as comments and teasers,
// and narrows the page to its story.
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
	// What the page is, by its metadata: one story, the posts of several people, or the work of a documentation generator.
	Article, Thread, Manual bool
	// Site is the page's host, without "www.".
	Title, Site string
	// Headline is the element that names the page, or nil.
	Headline *html.Node
}

// Main is the main part of a page.
type Main struct {
	// Text has a newline between blocks.
	Text         string
	Headings     []string
	Unquotable   []page.Span
	AsksPassword bool
	// Selected says that Options.Select matched.
	Selected bool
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
			main := write(chosen...)
			main.Selected = true
			return main
		}
	}
	removeHidden(body)
	root := mainPart(body)
	removeBoilerplate(root, root != body, opts.Headline)
	if opts.Manual {
		return write(root)
	}
	listing := isListing(root, opts)
	opts.Article = opts.Article && !listing
	removeClutter(root, opts, listing)
	if !listing && !opts.Thread && (opts.Article || root == body) {
		narrowToStory(root, opts)
	}
	return write(append(leadOutside(root, opts.Headline), root)...)
}

// leadOutside returns the headline and the lead of a page that puts them ahead of its main part.
func leadOutside(main, headline *html.Node) (lead []*html.Node) {
	if headline == nil || main.DataAtom == atom.Body || dom.Holds(headline, main) || dom.Holds(main, headline) {
		return nil
	}
	body := commonAncestor(main, headline)
	if body == nil || !precedes(headline, main) || dom.First(main, atom.H1) != nil {
		return nil
	}
	const reach = 100
	lead = append(lead, headline)
	for n, i := dom.Skip(headline, body), 0; n != main && i < reach; i++ {
		switch {
		case dom.Holds(n, main), n.DataAtom != atom.Nav && n.DataAtom != atom.Aside && namedKind(n)&^frame == 0 && !isParagraph(n):
			n = dom.Next(n, body)
			continue
		case isParagraph(n) && namedKind(n)&^frame == 0:
			lead = append(lead, n)
		}
		n = dom.Skip(n, body)
	}
	return lead
}

// outermost drops the nodes that lie inside an earlier one. They come in document order.
func outermost(nodes []*html.Node) []*html.Node {
	var last *html.Node
	return slices.DeleteFunc(nodes, func(n *html.Node) bool {
		if last != nil && dom.Holds(last, n) {
			return true
		}
		last = n
		return false
	})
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
	for a != nil && !dom.Holds(a, b) {
		a = a.Parent
	}
	return a
}
