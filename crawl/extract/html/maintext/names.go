package maintext

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"freshet/crawl/extract/dom"
)

// A kind is what an element's class or id suggests that it is. An element can be of several.
type kind uint8

const (
	menu    kind = 1 << iota // boilerplate if it is mostly links
	frame                    // boilerplate at the edge of the page, content within its main part
	sidebar                  // boilerplate unless it stands among paragraphs
	widget                   // boilerplate anywhere
	extra                    // not part of a story, but content on other pages
)

var kinds = func() map[string]kind {
	byWord := map[string]kind{}
	for k, words := range map[kind]string{
		menu: `menu menus nav navi navbar navigation navigace navegacion navlinks navbox menubar mainmenu submenu topmenu
			leftmenu sidemenu mainnav subnav topnav leftnav sidenav globalnav gnav toolbar topbar pagination pager paging
			tabs relatedposts quickview languages skip skiplink tagcloud blogroll path prev next share sharing`,
		frame:   `header footer masthead banner copyright colophon pageheader pagefooter siteheader sitefooter foot`,
		sidebar: `sidebar sidebars sidepanel leftbar rightbar`,
		widget: `navheader navfooter docnav toplang bottomlang sphinxsidebar
			breadcrumb breadcrumbs editsection cookiebar cookiebanner cookieconsent
			sharedaddy addthis sharethis advert advertisement adsbygoogle outbrain taboola linenos lineno`,
		extra: `comment comments disqus share sharing social byline author bio caption credit credits newsletter subscribe
			subscription signup promo ad ads sponsor sponsored related recommended trending popular tags meta dateline
			timestamp date gallery slideshow carousel swiper popup modal cookie cookies consent`,
	} {
		for word := range strings.FieldsSeq(words) {
			byWord[word] |= k
		}
	}
	return byWord
}()

// Words that open a class which describes an element's state or subject, such as has-sidebar or tag-menu.
var modifiers = dom.Set("has with without no is not tag category show hide language lang highlight")

// kindOf reads the words of a class or id: site-nav, site_nav and siteNav all hold "nav".
func kindOf(names string) kind {
	var all kind
	for name := range strings.FieldsSeq(names) {
		all |= kindOfName(name)
	}
	return all
}

func kindOfName(name string) kind {
	var all kind
	var buffer [32]byte
	word, first := buffer[:0], true
	flush := func() (modifier bool) {
		if len(word) > 0 {
			modifier = modifiers[string(word)] && (first || string(word) == "with" || string(word) == "has")
			all |= kinds[string(word)]
			word, first = word[:0], false
		}
		return modifier
	}
	for i := range len(name) {
		c := name[i]
		lower := c | 0x20
		letter := lower >= 'a' && lower <= 'z'
		if (!letter || c != lower && i > 0 && name[i-1] >= 'a') && flush() {
			return 0
		}
		if letter {
			word = append(word, lower)
		}
	}
	flush()
	return all
}

// namedKind reads an element's class, and its id unless that was made from a heading or a symbol.
func namedKind(n *html.Node) kind {
	class := dom.Attr(n, "class")
	if strings.Contains(class, "hentry") {
		return 0 // a post, whose other classes are its tags and its author
	}
	k := kindOf(class)
	if id := dom.Attr(n, "id"); id != "" && !isAnchor(n, id) {
		k |= kindOfName(id)
	}
	return k
}

func isAnchor(n *html.Node, id string) bool {
	if strings.ContainsAny(id, ".(") || dom.IsHeading(n) || n.Data == "dt" {
		return true
	}
	class := dom.Attr(n, "class")
	return strings.HasPrefix(class, "sect") || strings.HasPrefix(class, "ref") || n.Data == "section" && class == ""
}

var commentsNames = strings.Fields(`comments commentlist comment-list comments-area comments-section comment-section
	kommentare commentaires comentarios commenti komentarze komentare kommentarer reacties yorumlar`)

// isComments reports the element that holds all of a page's comments.
func isComments(n *html.Node) bool {
	return dom.HasToken(dom.Attr(n, "class"), commentsNames...) || dom.HasToken(dom.Attr(n, "id"), commentsNames...)
}

// postName matches the class of one post or section, but not of its parts, such as post-title.
var postName = regexp.MustCompile(`(?i)^(?:h-?)?(?:post|message|entry|reply|comment|answer|topic|section|sect\d|chapter)(?:bit|_?container|_?wrapper)?$`)

func firstClass(n *html.Node) string {
	first, _, _ := strings.Cut(strings.TrimSpace(dom.Attr(n, "class")), " ")
	return first
}
