package maintext

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// A kind is what an element's class or id suggests that it is. An element can be of several.
type kind uint8

const (
	menu    kind = 1 << iota // boilerplate if it is mostly links
	frame                    // boilerplate at the edge of the page, content within its main part
	sidebar                  // boilerplate unless it stands among paragraphs
	widget                   // boilerplate anywhere
	clutter                  // no part of any content, unless it is long
	extra                    // not part of a story, but content on other pages
)

var kinds = func() map[string]kind {
	byWord := map[string]kind{}
	for k, words := range map[kind]string{
		menu: `menu menus nav navi navbar navigation navigace navegacion navlinks navbox menubar mainmenu submenu topmenu
			leftmenu sidemenu mainnav subnav topnav leftnav sidenav globalnav gnav toolbar topbar pagination pager paging
			tabs relatedposts quickview languages skip skiplink tagcloud blogroll path prev next share sharing
			menue hauptmenu hauptmenue untermenu untermenue hauptnavi hauptnavigation subnavi subnavigation metanav metanavi metanavigation
			mainnavi topnavi servicenav pagenav pagenavi pagebrowser navigatie nawigacja navigazione pfad`,
		frame: `header footer masthead banner copyright colophon pageheader pagefooter siteheader sitefooter foot
			kopf kopfzeile kopfbereich seitenkopf fuss fusszeile fussbereich seitenfuss subfooter prefooter footerwrap footerwrapper
			footertext footerlinks footerbar pied piede voettekst stopka paticka podval`,
		sidebar: `sidebar sidebars sidepanel leftbar rightbar sidebarleft sidebarright leftsidebar rightsidebar sidebox sidecol
			seitenleiste randspalte marginalspalte marginalie marginal zijbalk`,
		widget: `navheader navfooter docnav toplang bottomlang sphinxsidebar
			breadcrumb breadcrumbs brotkrumen brotkrume rootline ariane drobecky editsection cookiebar cookiebanner cookieconsent
			cookiehinweis cookiebot borlabs cmplz printfooter catlinks
			sharedaddy addthis sharethis shariff addtoany sociable advert advertisement adsbygoogle outbrain taboola linenos lineno`,
		clutter: `share sharing sharer sharebar sharebox sharebuttons teilen partage compartir condividi social socials socialmedia socialshare
			sociallinks socialbookmarks bookmarks newsletter newsletterbox subscribe signup mailchimp mailpoet optin
			ad ads adv adbox adslot adunit adsense advertising anzeige werbung publicidad reklama
			related relatedposts relatedarticles yarpp crp similar verwandte aehnliche correlati relacionados recommended recommendations
			trending popular mostread crossselling upsell upsells tagcloud popup modal noprint cookie cookies consent disqus`,
		extra: `comment comments kommentar byline author authors autor autoren auteur autore authorbox autorenbox authorinfo bio credit credits
			subscription promo sponsor sponsored cta donate spenden tags taglist schlagworte schlagwoerter keywords categories
			meta metadata postmeta postmetadata postinfo utility dateline timestamp date datum posted submitted
			slideshow carousel swiper rating ratings likes feedback readmore`,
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
func namedKind(n *html.Node) kind { return readClass(dom.Attr(n, "class")).withID(n) }

// classKind is what a class attribute says.
type classKind struct {
	kind kind
	// post marks a post, whose other classes are its tags and its author.
	post bool
}

func readClass(class string) classKind {
	if class == "" {
		return classKind{}
	}
	if dom.ContainsAny(class, "hentry", "type-post", "serendipity_entry ") {
		return classKind{post: true}
	}
	k := kindOf(class)
	if dom.HasToken(class, "post-info", "post_info", "entry-info", "article-info", "entry-footer", "post-footer", "post-details") {
		k |= extra
	}
	if dom.HasToken(class, "mw-jump-link", "docInfo", "pageId") { // of MediaWiki and DokuWiki
		k |= clutter
	}
	return classKind{kind: k}
}

func (c classKind) withID(n *html.Node) kind {
	if id := dom.Attr(n, "id"); id != "" && !c.post && !isAnchor(n, id) {
		return c.kind | kindOfName(id)
	}
	return c.kind
}

// classKinds remembers those of a page, whose classes repeat.
type classKinds map[string]classKind

func (known classKinds) namedKind(n *html.Node) kind {
	class := dom.Attr(n, "class")
	c, ok := known[class]
	if !ok {
		c = readClass(class)
		known[class] = c
	}
	return c.withID(n)
}

func isAnchor(n *html.Node, id string) bool {
	if strings.ContainsAny(id, ".(") || dom.IsHeading(n) || n.Data == "dt" {
		return true
	}
	class := dom.Attr(n, "class")
	return strings.HasPrefix(class, "sect") || strings.HasPrefix(class, "ref") || n.Data == "section" && class == ""
}

var commentsName = regexp.MustCompile(`^(?:(?:post|article|entry|blog|user|page|tx|wp|fb|all|js|serendipity)[-_]*)?(?:(?:comments|kommentare|commentaires|comentarios|` +
	`commenti|komentarze|komentare|kommentarer|reacties|yorumlar|trackbacks|pingbacks|respond|wpdiscuz)$|` +
	`(?:comments?|kommentare?)[-_]*(?:liste?|area|section|wrap|wrapper|container|block|box|thread|holder|form|bereich|template|body|\d+)$)`)

// isComments reports an element that holds a page's comments, or the form for them.
func isComments(n *html.Node) bool {
	names := dom.Names(n)
	if !dom.ContainsAny(names, "omment", "oment", "reacties", "yorumlar", "backs", "respond", "wpdiscuz") {
		return false
	}
	if first := firstWithText(n); first != nil && dom.IsHeading(first) && leadsText(first) && dom.First(n, atom.Pre) != nil {
		return false // a chapter on comments in code
	}
	return slices.ContainsFunc(strings.Fields(names), commentsName.MatchString)
}

func firstWithText(n *html.Node) *html.Node {
	if first := n.FirstChild; first == nil || hasText(first) {
		return first
	}
	return nextWithText(n.FirstChild)
}

// postName matches the class of one post or section, but not of its parts, such as post-title.
var postName = regexp.MustCompile(`(?i)^(?:h-?)?(?:post|message|entry|reply|comment|answer|topic|section|sect\d|chapter)(?:bit|_?container|_?wrapper)?$`)

func firstClass(n *html.Node) string {
	first, _, _ := strings.Cut(strings.TrimSpace(dom.Attr(n, "class")), " ")
	return first
}
