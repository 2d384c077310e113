package maintext

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

var cookieNotice = regexp.MustCompile(`(?i)(?:cookie|consent|gdpr)s?[-_]*(?:banner|bar|notice|consent|law|popup|message|dialog|modal|box|layer|overlay|settings|manager|hinweis)`)

// A pruner tells boilerplate from content under one root.
type pruner struct {
	// inMain says that the page itself marks the root as its main part.
	inMain   bool
	whole    size
	headline *html.Node
	classes  classKinds
}

// removeBoilerplate removes menus, headers, footers and sidebars.
func removeBoilerplate(root *html.Node, inMain bool, headline *html.Node) {
	p := pruner{inMain: inMain, whole: measure(root), headline: headline, classes: make(classKinds, 32)}
	remove(outermostWhere(root, p.isBoilerplate)...)
	if !inMain {
		removeLinkBars(root)
		removeUnnamedMenus(root)
	}
}

func (p pruner) isBoilerplate(n *html.Node) bool {
	k := p.kindOf(n) &^ (clutter | extra)
	if k == 0 || dom.Inside(n, atom.Pre) && k&widget == 0 {
		return false
	}
	s := measure(n)
	switch {
	case p.isContent(n, s), k&(frame|sidebar) != 0 && dom.Holds(n, p.headline) && s.links < 5 && measure(p.headline).links == 0:
		return false
	case k&widget != 0:
		return true
	case k&menu != 0 && (s.linkedOver(50) || s.linkedOver(20) && s.prose() < 40*s.links && dom.First(n, atom.Pre) == nil && !hasTabText(n)):
		return true
	case k&menu != 0 && !p.inMain && s.prose() < 200 && isSiteMenu(n) && !hasTabText(n):
		return true
	case k&sidebar != 0 && (s.linkedOver(50) || !p.inMain && !amongParagraphs(n)):
		return true
	}
	return k&frame != 0 && p.isFrame(n, s)
}

func (p pruner) kindOf(n *html.Node) kind {
	switch dom.Attr(n, "role") {
	case "navigation", "search", "menu", "menubar", "banner", "contentinfo", "dialog", "alertdialog":
		return widget
	case "complementary":
		return sidebar
	}
	switch n.DataAtom {
	case atom.Nav, atom.Dialog:
		return widget
	case atom.Header, atom.Footer:
		return frame
	case atom.Aside:
		return sidebar
	case atom.Div, atom.Section, atom.Ul, atom.Ol, atom.Table, atom.P, atom.Form, atom.Center, atom.Menu, atom.Dl, 0:
		if class := dom.Attr(n, "class"); mentionsCookies(class) || mentionsCookies(dom.Attr(n, "id")) || class == "comment-respond" {
			return widget
		}
		return p.classes.namedKind(n)
	case atom.Td, atom.Tr:
		return p.classes.namedKind(n) &^ frame // a data table has headers too
	case atom.Span, atom.A:
		if class := dom.Attr(n, "class"); strings.Contains(class, "skip") || strings.Contains(class, "lineno") || strings.Contains(class, "edit") {
			return kindOf(class)
		}
	}
	return 0
}

// hasTabText reports tabs that hold their panels too, as those with a product's description do.
func hasTabText(n *html.Node) bool {
	return strings.Contains(dom.Names(n), "tab") && n.DataAtom != atom.Table && len(outermostWhere(n, isParagraph)) > 0
}

var menuName = regexp.MustCompile(`(?i)menu|nav`)

// isSiteMenu tells a menu that has few links, or none, from a restaurant's: no heading or text leads to it.
func isSiteMenu(n *html.Node) bool {
	before := n.PrevSibling
	for before != nil && before.Type != html.ElementNode {
		before = before.PrevSibling
	}
	return menuName.MatchString(dom.Attr(n, "class")+dom.Attr(n, "id")) && !isRunningText(before) && dom.First(n, atom.H1) == nil
}

func mentionsCookies(name string) bool {
	return name != "" && (strings.Contains(name, "ookie") || strings.Contains(name, "onsent") || strings.Contains(name, "gdpr")) &&
		cookieNotice.MatchString(name)
}

// isContent overrules a name or a tag. Wrappers are called "sidebar-layout", a header may lack its
// end tag, and a table of contents can be all that a page is for.
func (p pruner) isContent(n *html.Node, s size) bool {
	if n.DataAtom == atom.Footer && dom.First(n, atom.H1) == nil {
		return false
	}
	if p.headline != nil && !dom.Holds(n, p.headline) && (isPlainSidebar(n) || isOverlayOrFooter(n)) && p.whole.prose()-s.prose() >= 2*minSentence {
		return false
	}
	if p.inMain {
		return 2*s.text > p.whole.text && (s.text > 500 || s.text == p.whole.text) || 2*s.prose() > p.whole.prose() && s.prose() > 500
	}
	if s.prose() > 300 && dom.First(n, atom.H1) != nil {
		return true
	}
	return 2*s.prose() > p.whole.prose() &&
		(s.text == p.whole.text || s.prose() == p.whole.prose() && s.prose() > s.linked || s.prose() > 1000 || dom.First(n, atom.Article) != nil)
}

// isOverlayOrFooter reports the parts whose small print can be longer than the page's own text.
func isOverlayOrFooter(n *html.Node) bool {
	names := dom.Names(n)
	return mentionsCookies(names) || dom.Attr(n, "role") == "contentinfo" || strings.TrimSpace(names) == "footer"
}

// isPlainSidebar reports a name that no wrapper of the content would have.
func isPlainSidebar(n *html.Node) bool {
	class := dom.Attr(n, "class")
	if n.DataAtom != atom.Aside && strings.Contains(class, " ") && !dom.HasToken(class, "widget-area") {
		class = "" // as in "layout sidebar"
	}
	return dom.HasToken(class+" "+dom.Attr(n, "id"), "sidebar", "widget-area", "seitenleiste")
}

// isFrame tells the site's header and footer from those of an article, a card or a section.
func (p pruner) isFrame(n *html.Node, s size) bool {
	names := strings.ToLower(n.Data + " " + dom.Attr(n, "class") + " " + dom.Attr(n, "id"))
	top := strings.Contains(names, "head") || strings.Contains(names, "banner")
	if dom.Inside(n, atom.Blockquote) || dom.Inside(n, atom.Figure) {
		return false
	}
	if p.inMain || dom.Inside(n, atom.Article) || dom.Inside(n, atom.Section) || namesAPart(names) {
		return !top && (s.linkedOver(30) || strings.Contains(dom.Line(n, 300), "©"))
	}
	if top && s.links == 0 && isSubheading(n, s) {
		return false
	}
	// A header with a headline and no link home belongs to this page alone.
	headline := dom.First(n, atom.H1)
	return !top || headline == nil || measure(headline).links > 0 || dom.Inside(headline, atom.A)
}

// isSubheading reports a header that is only the title of the text after it.
func isSubheading(n *html.Node, s size) bool {
	title := firstWithText(n)
	return title != nil && dom.IsHeading(title) && title.DataAtom != atom.H1 && measure(title).text == s.text && n.Parent.DataAtom != atom.Body
}

var partName = regexp.MustCompile(`post|entry|article|card|panel|section|comment|message|item|table|code|box|content|topic|thread|accordion`)

// namesAPart reports names such as card-header.
func namesAPart(names string) bool {
	return partName.MatchString(names[strings.IndexByte(names, ' '):])
}

// amongParagraphs reports whether n interrupts running text, as the sidebar of a book does.
func amongParagraphs(n *html.Node) bool {
	if n.Parent.DataAtom == atom.Body {
		return false
	}
	const reach = 16
	before, after := n.PrevSibling, n.NextSibling
	for range reach {
		if isRunningText(before) || isRunningText(after) {
			return true
		}
		if before != nil {
			before = before.PrevSibling
		}
		if after != nil {
			after = after.NextSibling
		}
	}
	return false
}

func isRunningText(n *html.Node) bool {
	return n != nil && (n.DataAtom == atom.P || n.DataAtom == atom.Pre || dom.IsHeading(n) ||
		dom.HasToken(dom.Attr(n, "class"), "para", "paragraph", "titlepage"))
}
