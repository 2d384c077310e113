package maintext

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

var (
	hidingStyle = regexp.MustCompile(`(?i)(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)`)
	// Parts that are hidden only until the reader clicks.
	foldedName = regexp.MustCompile(`(?i)tab-?(?:pane|item|content)|tabbed|accordion|collaps|spoiler|answer|faq|read-?more`)
)

// removeHidden removes what is not text, and the text that a reader never sees.
func removeHidden(root *html.Node) {
	remove(outermostWhere(root, isNotText)...)
	whole := -1
	remove(outermostWhere(root, func(n *html.Node) bool {
		if !isHidden(n) || isFolded(n) {
			return false
		}
		if whole < 0 {
			whole = measure(root).prose()
		}
		return !isHiddenPage(n, whole)
	})...)
}

// isHiddenPage reports a hidden element that is the page itself, waiting for a script to show it.
func isHiddenPage(n *html.Node, whole int) bool {
	own := measure(n).prose()
	if n.DataAtom == atom.Noscript && own < 400 && strings.Contains(strings.ToLower(dom.Line(n, 400)), "javascript") {
		return false
	}
	return own == whole || 2*own > whole && (own > 1000 || dom.First(n, atom.H1) != nil || dom.First(n, atom.Main) != nil)
}

func isNotText(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Head, atom.Title, atom.Svg, atom.Iframe, atom.Canvas, atom.Audio, atom.Video,
		atom.Select, atom.Datalist, atom.Textarea, atom.Noembed, atom.Noframes, atom.Rp, atom.Rt,
		atom.Annotation, atom.AnnotationXml:
		return true
	case atom.Template:
		return dom.Attr(n, "shadowrootmode") == ""
	case atom.Button:
		// The questions of an accordion are buttons too.
		return !dom.IsHeading(n.Parent) && n.Parent.DataAtom != atom.Dt && measure(n).text < 30
	case atom.A:
		return isPermalinkMark(n)
	}
	return false
}

// isPermalinkMark reports the sign that generators put beside each heading.
func isPermalinkMark(a *html.Node) bool {
	if a.FirstChild == nil || !strings.Contains(dom.Attr(a, "href"), "#") {
		return false
	}
	inner := a.FirstChild
	if inner.FirstChild != nil {
		inner = inner.FirstChild
	}
	switch strings.TrimSpace(inner.Data) {
	case "¶", "#", "§", "🔗", "∞", "\uf0c1":
		return a.FirstChild == a.LastChild
	}
	return false
}

func isHidden(n *html.Node) bool {
	for _, a := range n.Attr {
		switch a.Key {
		case "hidden":
			if !strings.EqualFold(a.Val, "until-found") {
				return true
			}
		case "aria-hidden":
			if strings.EqualFold(a.Val, "true") {
				return true
			}
		case "style":
			if hidingStyle.MatchString(a.Val) {
				return true
			}
		case "class":
			if (strings.Contains(a.Val, "-only") || strings.Contains(a.Val, "hidden") || strings.Contains(a.Val, "reader")) &&
				dom.HasToken(a.Val, "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text") {
				return !dom.IsHeading(n)
			}
		}
	}
	return n.DataAtom == atom.Noscript
}

func isFolded(n *html.Node) bool {
	role := dom.Attr(n, "role")
	return role == "tabpanel" || role == "region" || dom.IsBlock(n) && foldedName.MatchString(dom.Attr(n, "class"))
}
