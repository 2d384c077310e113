package maintext

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// The reasons to doubt that a page has one story.

// isOneOfMany reports whether n is built like the post of a thread, the entry of a listing or the section of a manual beside it.
func isOneOfMany(n, beside *html.Node) bool {
	if !alike(n, beside) {
		return false
	}
	class, s := firstClass(n), measure(n)
	return !s.linkedOver(30) &&
		(n.DataAtom == atom.Article || n.DataAtom == atom.Table && class != "" || n.DataAtom == atom.Section && class == "" || postName.MatchString(class))
}

// isListing reports whether most of the prose lies in three or more like entries side by side, each under a linked
// title. If the page bears one of those titles, it is that entry's own, and the others only follow. A table of contents is a listing too.
func isListing(root *html.Node, opts Options) bool {
	titles := outermostWhere(root, func(n *html.Node) bool { return dom.IsHeading(n) && isTeaser(n) })
	if len(titles) < minEntries {
		contents := outermostWhere(root, func(n *html.Node) bool { return firstClass(n) == "toc" })
		return len(contents) > 0 && 2*measureAll(contents).text > measure(root).text
	}
	under := map[*html.Node]int{}
	for _, title := range titles {
		if strings.Contains(opts.Title, dom.Line(title, maxHeadingBytes)) {
			return false
		}
		for n := title; n != root; n = n.Parent {
			under[n.Parent]++
		}
	}
	type list struct {
		parent     *html.Node
		tag, class string
	}
	entries, prose, whole := map[list]int{}, map[list]int{}, measure(root).prose()
	for _, entry := range titles {
		for under[entry.Parent] == 1 {
			entry = entry.Parent
		}
		// An entry that outweighs the rest is the story, with teasers beside it, unless nothing names the page.
		if own := measure(entry).prose(); own >= minSentence && (2*own < whole || opts.Headline == nil) {
			l := list{entry.Parent, entry.Data, firstClass(entry)}
			entries[l]++
			if prose[l] += own; entries[l] >= minEntries && 4*prose[l] > 3*whole {
				return true
			}
		}
	}
	return false
}

const minEntries = 3

// isTeaser reports a heading that is little but a link to another story.
func isTeaser(n *html.Node) bool {
	s := measure(n)
	if s.links != 1 || !s.linkedOver(75) {
		return false
	}
	return !strings.Contains(dom.Attr(dom.First(n, atom.A), "href"), "#") // a heading may link to itself
}

func alike(a, b *html.Node) bool {
	return a.Type == html.ElementNode && a.Data == b.Data && plainClass(a) == plainClass(b)
}

// continuesOutside reports code or definitions outside the story, which mark a manual with several parts.
func continuesOutside(story, root *html.Node) bool {
	outside := 0
	for _, n := range outermostWhere(root, func(n *html.Node) bool { return n == story || isCode(n) || n.DataAtom == atom.Dl }) {
		if n != story && !dom.Holds(n, story) && (n.DataAtom != atom.Dl || measure(n).prose() > 250) {
			outside++
		}
	}
	return outside >= 2 && story != root
}
