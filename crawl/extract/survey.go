package extract

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/directives"
	"freshet/crawl/extract/dom"
	"freshet/internal/weburl"
)

// A page that announces more feeds or sitemaps than this lists one for each tag or author.
const maxAnnounced = 100

// maxRelated is room for every language and region.
const maxRelated = 500

// facts are what a page says about itself, anywhere in its markup.
type facts struct {
	title, lang string
	// meta holds the first content of each meta tag, by lower-case name.
	meta       map[string]string
	linkedData []string
	// markedAsPost says that the body's markup calls the page one post or article.
	markedAsPost bool
	// Signs for and against a page that is drawn by scripts.
	scripts, mountPoint, asksForScripts, media bool
}

var (
	mountPoints = dom.Set("root app __next __nuxt ___gatsby svelte react-root app-root")
	feedTypes   = dom.Set("application/rss+xml application/atom+xml application/feed+json application/rdf+xml")
)

// survey reads the whole page, menus included, for its links, directives and metadata.
func (r *reader) survey(root *html.Node) *facts {
	r.rebase(root)
	f := &facts{meta: map[string]string{}}
	for n := root; n != nil; {
		if n.DataAtom == atom.Template && dom.Attr(n, "shadowrootmode") == "" {
			n = dom.Skip(n, root)
			continue
		}
		if n.Type == html.ElementNode {
			r.visit(n, f)
		}
		n = dom.Next(n, root)
	}
	return f
}

// rebase obeys the first base element that has an href, unless that is no web address.
func (r *reader) rebase(root *html.Node) {
	for n := range dom.Elements(root) {
		if n.DataAtom != atom.Base || dom.Inside(n, atom.Template) {
			continue
		}
		if href, ok := dom.Lookup(n, "href"); ok {
			if address, err := r.base.Resolve(href); err == nil {
				if base, err := weburl.NewBase(address); err == nil {
					r.base = base
				}
			}
			return
		}
	}
}

func (r *reader) visit(n *html.Node, f *facts) {
	switch n.DataAtom {
	case atom.A, atom.Area:
		noRank := dom.HasToken(dom.Attr(n, "rel"), "nofollow", "ugc", "sponsored")
		r.addLink(dom.Attr(n, "href"), noRank, func() string { return anchorText(n) })
	case atom.Frame, atom.Iframe:
		// A frameset is made of its frames, but an iframe is as often an advertisement.
		r.addLink(dom.Attr(n, "src"), n.DataAtom == atom.Iframe, func() string { return "" })
	case atom.Meta:
		r.visitMeta(n, f)
	case atom.Link:
		r.visitLink(n)
	case atom.Html:
		f.lang = cmp.Or(dom.Attr(n, "lang"), dom.Attr(n, "xml:lang"))
	case atom.Body:
		f.lang = cmp.Or(f.lang, dom.Attr(n, "lang"))
		f.markedAsPost = dom.HasToken(dom.Attr(n, "class"), "single-post") // as WordPress does, with any theme
	case atom.Title:
		if f.title == "" && n.Namespace == "" {
			f.title = dom.Line(n, maxTitle)
		}
	case atom.Script:
		if mediaType(dom.Attr(n, "type")) != "application/ld+json" {
			f.scripts = true
		} else if n.FirstChild != nil {
			f.linkedData = append(f.linkedData, n.FirstChild.Data)
		}
	case atom.Noscript:
		notice := strings.ToLower(dom.Line(n, 300))
		f.asksForScripts = f.asksForScripts || strings.Contains(notice, "javascript") && !strings.Contains(notice, "comments")
	case atom.Img, atom.Video, atom.Audio:
		f.media = f.media || !dom.Inside(n, atom.Noscript)
	case atom.Div, atom.Article, atom.Section, 0:
		f.markedAsPost = f.markedAsPost || dom.Attr(n, "itemprop") == "articleBody"
		if !f.mountPoint && (mountPoints[dom.Attr(n, "id")] || mountPoints[n.Data]) {
			f.mountPoint = dom.Line(n, 10) == ""
		}
	}
}

func anchorText(a *html.Node) string {
	if text := dom.Line(a, maxAnchor); text != "" {
		return text
	}
	image := cmp.Or(dom.First(a, atom.Img), a)
	return dom.Tidy(cmp.Or(dom.Attr(image, "alt"), dom.Attr(a, "aria-label"), dom.Attr(a, "title")), maxAnchor)
}

func (r *reader) visitMeta(n *html.Node, f *facts) {
	content := strings.TrimSpace(dom.Attr(n, "content"))
	if content == "" {
		return
	}
	for _, key := range []string{"name", "property", "itemprop", "http-equiv"} {
		name := strings.ToLower(strings.TrimSpace(dom.Attr(n, key)))
		switch {
		case name == "":
			continue
		case key == "http-equiv" && name == "refresh":
			// In a noscript it leads to a page that says "turn on JavaScript".
			if !dom.Inside(n, atom.Noscript) {
				r.addRefresh(content)
			}
		case key == "http-equiv" && name == "x-robots-tag":
			r.robots.AddMeta("robots", content, r.in.Agent)
		case key == "name" && name == "freshet-verification":
			// Visitors can often write to the body, in a comment.
			if n.Parent.DataAtom == atom.Head {
				r.doc.Verification = append(r.doc.Verification, content)
			}
		default:
			r.robots.AddMeta(name, content, r.in.Agent)
		}
		if _, seen := f.meta[name]; !seen {
			f.meta[name] = content
		}
	}
}

func (r *reader) visitLink(n *html.Node) {
	rel, href := dom.Attr(n, "rel"), strings.TrimSpace(dom.Attr(n, "href"))
	kind := mediaType(dom.Attr(n, "type"))
	title := dom.Tidy(dom.Attr(n, "title"), maxAnchor)
	switch {
	case href == "":
	case directives.IsCanonical(func(key string) string { return dom.Attr(n, key) }):
		if n.Parent.DataAtom == atom.Head {
			r.addCanonical(href)
		}
	case dom.HasToken(rel, "alternate", "feed") && (feedTypes[kind] || kind == "application/json" && namesFeed(href+title)):
		target, err := r.base.Resolve(href)
		known := slices.ContainsFunc(r.doc.Feeds, func(f FeedLink) bool { return f.URL == target })
		if err == nil && !known && len(r.doc.Feeds) < maxAnnounced {
			r.doc.Feeds = append(r.doc.Feeds, FeedLink{URL: target, Title: title})
		}
	case dom.HasToken(rel, "next", "prev") || dom.HasToken(rel, "alternate") && dom.Attr(n, "hreflang") != "":
		if target, err := r.base.Resolve(href); err == nil && len(r.doc.Related) < maxRelated {
			r.doc.Related = append(r.doc.Related, target)
		}
	case dom.HasToken(rel, "sitemap"):
		target, err := r.base.Resolve(href)
		if err == nil && !slices.Contains(r.doc.Sitemaps, target) && len(r.doc.Sitemaps) < maxAnnounced {
			r.doc.Sitemaps = append(r.doc.Sitemaps, target)
		}
	}
}

// namesFeed tells an early JSON Feed from the API links that share its media type.
func namesFeed(text string) bool {
	return strings.Contains(strings.ToLower(text), "feed")
}
