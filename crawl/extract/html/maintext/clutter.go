package maintext

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// maxClutter is the most prose that goes for its name or its label alone.
const maxClutter = 3000

// A sweeper removes the clutter that stands within a page's content: comments, teasers, share buttons and the like.
type sweeper struct {
	Options
	root    *html.Node
	prose   int
	listing bool
	// protected has the elements that hold the headline or the start of the text.
	protected map[*html.Node]bool
}

func removeClutter(root *html.Node, opts Options, listing bool) {
	s := sweeper{Options: opts, listing: listing, root: root, prose: measure(root).prose(), protected: map[*html.Node]bool{}}
	s.protect(opts.Headline)
	s.protect(markedBody(root, opts.Headline))
	s.sweep(s.comments, s.named, s.otherPosts)
	// What has no name of clutter, and opens the text, is no box of clutter either.
	if first := firstAfter(root, opts.Headline, isParagraph); first != nil {
		s.protect(first.Parent)
	}
	s.sweep(s.labelled, s.teasers, s.legalLinks, s.linkLists)
}

func (s *sweeper) protect(n *html.Node) {
	for ; n != nil; n = n.Parent {
		s.protected[n] = true
	}
}

func (s *sweeper) sweep(finders ...func() []*html.Node) {
	for _, find := range finders {
		found := outermost(find())
		if len(found) == 0 {
			continue
		}
		// A page that is all clutter is still found by that.
		if whole, gone := measure(s.root), measureAll(found); whole.text-gone.text >= minSentence || gone.text < whole.text/2 {
			remove(found...)
			s.prose = whole.prose() - gone.prose()
		}
	}
}

// firstAfter returns the first element under root and after the headline that matches, or nil.
func firstAfter(root, headline *html.Node, match func(*html.Node) bool) *html.Node {
	if !dom.Holds(root, headline) {
		return nil
	}
	for n := headline; n != nil; n = dom.Next(n, root) {
		if n.Type == html.ElementNode && match(n) {
			return n
		}
	}
	return nil
}

// markedBody returns the element that the page calls the text of its post, or nil.
func markedBody(root, headline *html.Node) *html.Node {
	return firstAfter(root, headline, func(n *html.Node) bool {
		return dom.Attr(n, "itemprop") == "articleBody" ||
			dom.HasToken(dom.Attr(n, "class"), "entry-content", "e-content", "post-content", "post-body", "article-body", "article-content", "articleBody")
	})
}

// otherPosts finds the articles that stand beside the one with the headline.
func (s *sweeper) otherPosts() []*html.Node {
	own := headlinedArticle(s.root, s.Headline, 4*minSentence)
	if !s.Article || own == s.root {
		return nil
	}
	return outermostWhere(s.root, func(n *html.Node) bool {
		return isPost(n) && !s.protected[n] && !dom.Holds(own, n) && (hasHeading(n) || measure(n).links > 0 && s.isSmall(n))
	})
}

func hasHeading(n *html.Node) bool {
	first := dom.First(n, atom.H1)
	for _, level := range []atom.Atom{atom.H2, atom.H3, atom.H4} {
		first = cmp.Or(first, dom.First(n, level))
	}
	return first != nil
}

// isSmall reports an element that cannot be the content, whatever it is called.
func (s *sweeper) isSmall(n *html.Node) bool {
	own := measure(n).prose()
	return !s.protected[n] && (2*own < s.prose && own < maxClutter || own < 400 && s.prose-own >= 2*minSentence)
}

// comments finds those of a post. Where there is no post, they are a thread.
func (s *sweeper) comments() []*html.Node {
	if s.Thread {
		return nil
	}
	found := outermostWhere(s.root, func(n *html.Node) bool {
		return isBox(n) && (isComments(n) || s.Article && isComment(n)) && !s.protected[n] && !inCode(n) && dom.First(n, atom.H1) == nil
	})
	rest := s.prose
	for _, n := range found {
		rest -= measure(n).prose()
	}
	if rest < 2*minSentence {
		return nil
	}
	return found
}

func isComment(n *html.Node) bool { return dom.HasToken(dom.Attr(n, "class"), "comment", "kommentar") }

func inCode(n *html.Node) bool { return dom.Inside(n, atom.Pre) || dom.Inside(n, atom.Code) }

// named finds clutter by its class or id.
func (s *sweeper) named() []*html.Node {
	found := outermostWhere(s.root, s.isNamedClutter)
	// A name that most paragraphs of the text bear means something else.
	prose := map[string]int{}
	for _, n := range found {
		if isParagraph(n) {
			prose[dom.Attr(n, "class")] += measure(n).prose()
		}
	}
	return slices.DeleteFunc(found, func(n *html.Node) bool {
		own := prose[dom.Attr(n, "class")]
		return 2*own > s.prose && own > measure(n).prose()
	})
}

func (s *sweeper) isNamedClutter(n *html.Node) bool {
	if n.DataAtom == atom.Form {
		return asksForText(n) && s.isSmall(n)
	}
	if isComment(n) || strings.Contains(dom.Attr(n, "class"), "-comment") && !strings.Contains(dom.Attr(n, "class"), "-comments") && isParagraph(n) {
		return false // a post of a thread, since it is still here, or the author's own remark
	}
	k := namedKind(n)
	if s.Article && dom.HasToken(dom.Attr(n, "itemprop"), "author", "publisher", "datePublished", "dateModified", "copyrightHolder") {
		k |= extra
	}
	if s.Article && isHiddenByClass(n) {
		k |= extra
	}
	if isWidget(n) || isContents(n) && 4*measure(n).text < s.prose+500 ||
		(isPlainSidebar(n) || n.DataAtom == atom.Aside && measure(n).links > 0 && !dom.ContainsAny(dom.Names(n), "note", "info")) && !amongParagraphs(n) {
		return s.isSmall(n)
	}
	if k&clutter == 0 && (k&extra == 0 || !s.Article) || inCode(n) || dom.Inside(n, atom.Blockquote) {
		return false
	}
	if k&clutter == 0 && holdsText(n) {
		return false
	}
	if !s.isSmall(n) {
		own := measure(n)
		rest, names := s.prose-own.prose(), dom.Names(n)
		return s.Article && !s.protected[n] && (own.links >= 3 && rest > 500 && dom.ContainsAny(names, "related", "recommend", "popular") ||
			own.prose() < 1000 && rest >= 2*minSentence && dom.ContainsAny(names, "author-", "autoren", "newsletter"))
	}
	if !isBox(n) && hasOwnSentence(n.Parent) && !dom.ContainsAny(dom.Names(n), "credit", "copyright") || n.DataAtom == atom.Td || n.DataAtom == atom.Th {
		return false // a word of a sentence, or a column of a table
	}
	// A box of social media may hold a quoted post. Outside an article, "related" and "social" may well be subjects.
	own := measure(n)
	return dom.First(n, atom.Blockquote) == nil && dom.First(n, atom.Pre) == nil && !isDataTable(n) && dom.First(n, atom.Th) == nil &&
		(s.Article || own.prose() < 300 || own.linkedOver(20))
}

// holdsText reports a lead in the box of the byline, a verdict in that of the rating, and a gallery's captions.
func holdsText(n *html.Node) bool {
	names := dom.Names(n)
	if dom.ContainsAny(names, "slideshow", "carousel", "swiper") {
		return dom.First(n, atom.Figcaption) != nil && measure(n).linked == 0
	}
	return dom.ContainsAny(names, "meta", "rating") && !dom.ContainsAny(names, "author", "autor") && len(outermostWhere(n, func(p *html.Node) bool {
		own := measure(p)
		return p.DataAtom == atom.P && own.links == 0 && own.text >= 4*minSentence
	})) > 0
}

// isContents reports a table of contents, which only repeats the headings.
func isContents(n *html.Node) bool {
	return isBox(n) && dom.HasToken(dom.Attr(n, "id"), "toc", "dw__toc", "toc_container", "ez-toc-container", "tableofcontents", "table-of-contents") &&
		strings.HasPrefix(dom.Attr(cmp.Or(dom.First(n, atom.A), n), "href"), "#")
}

// isHiddenByClass reports a short element with a class that hides it in the common style sheets, on screens of any size.
func isHiddenByClass(n *html.Node) bool {
	class := dom.Attr(n, "class")
	return dom.HasToken(class, "hidden", "hide", "d-none", "invisible", "unsichtbar") && !dom.ContainsAny(class, ":", "md-", "lg-", "sm-") &&
		!isFolded(n) && measure(n).prose() < 300
}

// isWidget reports a box from a WordPress sidebar. Page builders have widgets too, but name them otherwise.
func isWidget(n *html.Node) bool {
	class := dom.Attr(n, "class")
	return strings.Contains(class, "widget_") && dom.HasToken(class, "widget") && !dom.ContainsAny(class, "panel", "sow-", "builder")
}

// asksForText reports a form to write in. One that asks for a password stays, since it may be all that the page is,
// and so does one that asks for a quantity, since it has the price.
func asksForText(form *html.Node) (asks bool) {
	for n := range dom.Elements(form) {
		if n.DataAtom == atom.Input {
			kind := dom.Attr(n, "type")
			if strings.EqualFold(kind, "password") || dom.ContainsAny(strings.ToLower(dom.Attr(n, "name")), "qty", "quantity", "menge", "anzahl") {
				return false
			}
			asks = asks || kind == "" || dom.HasToken(kind, "text", "email", "search")
		}
	}
	return asks && dom.First(form, atom.H1) == nil && measure(form).prose() < 800
}
