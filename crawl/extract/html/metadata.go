package html

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/directives"
	"freshet/crawl/extract/dom"
	"freshet/crawl/extract/internal/document"
	"freshet/internal/weburl"
)

// A page that announces more feeds or sitemaps than this lists one for each tag or author.
const maxAnnounced = 100

// maxRelated is room for every language and region.
const maxRelated = 500

// metadata is what a page says about itself, anywhere in its markup.
type metadata struct {
	title, lang string
	// tags holds the first content of each meta tag, by lower-case name.
	tags       map[string]string
	linkedData []string
	// markedAsPost says that the body's markup calls the page one post or article.
	markedAsPost bool
	// Signs for and against a page that is drawn by scripts.
	scripts, mountPoint, asksForScripts, media bool
	// captcha says that it has the box or frame of a check for robots. A script is no sign: many sites load one on every page.
	captcha bool
}

var (
	mountPoints = dom.Set("root app __next __nuxt ___gatsby svelte react-root app-root")
	feedTypes   = dom.Set("application/rss+xml application/atom+xml application/feed+json application/rdf+xml")
)

// scan reads the whole page, menus included, for its links, directives and metadata.
func (r reader) scan(root *html.Node) *metadata {
	r.applyBase(root)
	m := &metadata{tags: map[string]string{}}
	for n := root; n != nil; {
		if n.DataAtom == atom.Template && dom.Attr(n, "shadowrootmode") == "" {
			n = dom.Skip(n, root)
			continue
		}
		if n.Type == html.ElementNode {
			r.visit(n, m)
		}
		n = dom.Next(n, root)
	}
	return m
}

// applyBase obeys the first base element that has an href, unless that is no web address.
func (r reader) applyBase(root *html.Node) {
	for n := range dom.Elements(root) {
		if n.DataAtom != atom.Base || dom.Inside(n, atom.Template) {
			continue
		}
		if href, ok := dom.Lookup(n, "href"); ok {
			if address, err := r.Base.Resolve(href); err == nil {
				if base, err := weburl.NewBase(address); err == nil {
					r.Base = base
				}
			}
			return
		}
	}
}

func (r reader) visit(n *html.Node, m *metadata) {
	switch n.DataAtom {
	case atom.A, atom.Area:
		noRank := dom.HasToken(dom.Attr(n, "rel"), "nofollow", "ugc", "sponsored")
		r.AddLink(dom.Attr(n, "href"), noRank, func() string { return anchorText(n) })
	case atom.Frame, atom.Iframe:
		// A frameset is made of its frames, but an iframe is as often an advertisement.
		r.AddLink(dom.Attr(n, "src"), n.DataAtom == atom.Iframe, func() string { return "" })
		m.captcha = m.captcha || namesCaptcha(dom.Attr(n, "src"))
	case atom.Meta:
		r.visitMeta(n, m)
	case atom.Link:
		r.visitLink(n)
	case atom.Html:
		m.lang = cmp.Or(dom.Attr(n, "lang"), dom.Attr(n, "xml:lang"))
	case atom.Body:
		m.lang = cmp.Or(m.lang, dom.Attr(n, "lang"))
		m.markedAsPost = dom.HasToken(dom.Attr(n, "class"), "single-post") // as WordPress does, with any theme
	case atom.Title:
		if m.title == "" && n.Namespace == "" {
			m.title = dom.Line(n, document.MaxTitle)
		}
	case atom.Script:
		if document.MediaType(dom.Attr(n, "type")) != "application/ld+json" {
			m.scripts = true
		} else if n.FirstChild != nil {
			m.linkedData = append(m.linkedData, n.FirstChild.Data)
		}
	case atom.Noscript:
		notice := strings.ToLower(dom.Line(n, 300))
		m.asksForScripts = m.asksForScripts || strings.Contains(notice, "javascript") && !strings.Contains(notice, "comments")
	case atom.Img, atom.Video, atom.Audio:
		m.media = m.media || !dom.Inside(n, atom.Noscript)
	case atom.Div, atom.Article, atom.Section, 0:
		m.markedAsPost = m.markedAsPost || dom.Attr(n, "itemprop") == "articleBody"
		m.captcha = m.captcha || namesCaptcha(dom.Attr(n, "class")) || namesCaptcha(dom.Attr(n, "id"))
		if !m.mountPoint && (mountPoints[dom.Attr(n, "id")] || mountPoints[n.Data]) {
			m.mountPoint = dom.Line(n, 10) == ""
		}
	}
}

func namesCaptcha(attribute string) bool {
	return strings.Contains(attribute, "captcha") || strings.Contains(attribute, "cf-turnstile") || strings.Contains(attribute, "_Incapsula_")
}

func anchorText(a *html.Node) string {
	if text := dom.Line(a, document.MaxAnchor); text != "" {
		return text
	}
	image := cmp.Or(dom.First(a, atom.Img), a)
	return dom.Tidy(cmp.Or(dom.Attr(image, "alt"), dom.Attr(a, "aria-label"), dom.Attr(a, "title")), document.MaxAnchor)
}

func (r reader) visitMeta(n *html.Node, m *metadata) {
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
				r.AddRefresh(content)
			}
		case key == "http-equiv" && name == "x-robots-tag":
			r.Robots.AddMeta("robots", content, r.Input.Agent)
		case key == "name" && name == "freshet-verification":
			// Visitors can often write to the body, in a comment.
			if n.Parent.DataAtom == atom.Head {
				r.Doc.Verification = append(r.Doc.Verification, content)
			}
		default:
			r.Robots.AddMeta(name, content, r.Input.Agent)
		}
		if _, seen := m.tags[name]; !seen {
			m.tags[name] = content
		}
	}
}

func (r reader) visitLink(n *html.Node) {
	rel, href := dom.Attr(n, "rel"), strings.TrimSpace(dom.Attr(n, "href"))
	kind := document.MediaType(dom.Attr(n, "type"))
	title := dom.Tidy(dom.Attr(n, "title"), document.MaxAnchor)
	switch {
	case href == "":
	case directives.IsCanonical(func(key string) string { return dom.Attr(n, key) }):
		if n.Parent.DataAtom == atom.Head {
			r.AddCanonical(href)
		}
	case dom.HasToken(rel, "alternate", "feed") && (feedTypes[kind] || kind == "application/json" && namesFeed(href+title)):
		target, err := r.Base.Resolve(href)
		known := slices.ContainsFunc(r.Doc.Feeds, func(f document.FeedLink) bool { return f.URL == target })
		if err == nil && !known && len(r.Doc.Feeds) < maxAnnounced {
			r.Doc.Feeds = append(r.Doc.Feeds, document.FeedLink{URL: target, Title: title})
		}
	case dom.HasToken(rel, "next", "prev") || dom.HasToken(rel, "alternate") && dom.Attr(n, "hreflang") != "":
		if target, err := r.Base.Resolve(href); err == nil && len(r.Doc.Related) < maxRelated {
			r.Doc.Related = append(r.Doc.Related, target)
		}
	case dom.HasToken(rel, "sitemap"):
		target, err := r.Base.Resolve(href)
		if err == nil && !slices.Contains(r.Doc.Sitemaps, target) && len(r.Doc.Sitemaps) < maxAnnounced {
			r.Doc.Sitemaps = append(r.Doc.Sitemaps, target)
		}
	}
}

// namesFeed tells an early JSON Feed from the API links that share its media type.
func namesFeed(text string) bool {
	return strings.Contains(strings.ToLower(text), "feed")
}
