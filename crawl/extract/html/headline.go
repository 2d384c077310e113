package html

import (
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
	"freshet/crawl/extract/internal/document"
)

// maxHeadlines is how many elements are compared with the title.
const maxHeadlines = 200

// headline returns the element that names this page, rather than its site or another page, or nil.
func (m *metadata) headline(body *html.Node) (best *html.Node) {
	title, shared, site := letters(m.title), letters(m.tags["og:title"]), letters(m.tags["og:site_name"])
	most, tried := 0, 0
	for n := range dom.Elements(body) {
		weight := headlineWeight(n)
		if weight == 0 {
			continue
		}
		if tried++; tried > maxHeadlines {
			break
		}
		text := letters(dom.Line(n, document.MaxTitle))
		if text == "" || text == site {
			continue
		}
		score := max(match(text, title), match(text, shared)) * weight
		if n.DataAtom == atom.H1 {
			score += 40 // it needs no match
		}
		if score <= most {
			continue
		}
		if namesSite(n) {
			score = 0
		} else if isAside(n) {
			score /= 4
		}
		if score > most {
			best, most = n, score
		}
	}
	return best
}

func headlineWeight(n *html.Node) int {
	switch n.DataAtom {
	case atom.H1:
		return 8
	case atom.H2:
		return 6
	case atom.H3, atom.H4:
		return 4
	case atom.Div, atom.Td, atom.P, atom.Span:
		if class := strings.ToLower(dom.Attr(n, "class")); dom.ContainsAny(class, "title", "titel", "headline", "heading", "berschrift") {
			return 2
		}
	}
	return 0
}

// match returns the length of a heading or a title that holds the other.
func match(heading, title string) int {
	switch {
	case strings.Contains(title, heading) && (len(heading) >= 12 || strings.HasPrefix(title, heading) || strings.HasSuffix(title, heading)):
		return len(heading)
	case strings.Contains(heading, title) && 2*len(title) > len(heading):
		return len(title)
	}
	return 0
}

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// namesSite reports a logo: a heading that is called one, or that leads to the front page.
func namesSite(n *html.Node) bool {
	link := dom.First(n, atom.A)
	if n.Parent.DataAtom == atom.A {
		link = n.Parent
	}
	if link != nil {
		to, err := url.Parse(dom.Attr(link, "href"))
		if err == nil && to.RawQuery == "" && (to.Path == "/" || to.Path == "" && to.Host != "") || dom.HasToken(dom.Attr(link, "rel"), "home") {
			return true
		}
	}
	return strings.Contains(dom.Names(n.Parent), "logo") && n.Parent.DataAtom != atom.Body || dom.ContainsAny(dom.Names(n), "logo", "site-title", "site-name", "sitename", "site-description", "blog-title", "brand")
}

// isAside reports the places where a title is repeated: menus, sidebars and the site's header.
func isAside(n *html.Node) bool {
	aside := false
	for outer := range n.Ancestors() {
		switch id := dom.Attr(outer, "id"); {
		case outer.DataAtom == atom.Nav, outer.DataAtom == atom.Aside, outer.DataAtom == atom.Footer, id == "sidebar":
			return true
		case outer.DataAtom == atom.Article, outer.DataAtom == atom.Main:
			return false
		case outer.DataAtom == atom.Header, id == "header":
			aside = true
		}
	}
	return aside
}
