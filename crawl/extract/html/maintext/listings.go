package maintext

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// The reasons to doubt that a page has one story, or that Readability found it.

// isOneOfMany reports whether the story is one post of a thread, one entry of a listing or one
// section of a manual: whether elements built like it stand beside it with text of their own.
func isOneOfMany(story, root *html.Node) bool {
	for n := story; n != root; n = n.Parent {
		for sibling := range n.Parent.ChildNodes() {
			if sibling == n || !alike(sibling, n) {
				continue
			}
			if s := measure(sibling); s.prose() >= minSentence && !s.linkedOver(30) {
				return true
			}
		}
	}
	return false
}

// isListing reports whether most of the prose lies in three or more like entries side by side, each under a linked
// title. If the page bears one of those titles, it is that entry's own, and the others only follow.
func isListing(root *html.Node, pageTitle string) bool {
	titles := outermostWhere(root, func(n *html.Node) bool { return dom.IsHeading(n) && isTeaser(n) })
	if len(titles) < minEntries {
		return false
	}
	under := map[*html.Node]int{}
	for _, title := range titles {
		if strings.Contains(pageTitle, dom.Line(title, maxHeadingBytes)) {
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
		// An entry that outweighs the rest is the story, with teasers beside it.
		if own := measure(entry).prose(); own >= minSentence && 2*own < whole {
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

func holdsPosts(story *html.Node) bool {
	posts := 0
	for n := range story.ChildNodes() {
		if n.DataAtom == atom.Article || n.DataAtom == atom.Div && postName.MatchString(firstClass(n)) {
			posts++
		}
	}
	return posts > 1
}

func alike(a, b *html.Node) bool {
	if a.Type != html.ElementNode || a.Data != b.Data {
		return false
	}
	class := firstClass(a)
	return class == firstClass(b) &&
		(a.DataAtom == atom.Article || a.DataAtom == atom.Table || a.DataAtom == atom.Section && class == "" || postName.MatchString(class))
}

// continuesOutside reports code or definitions outside the story, which mark a manual with several parts.
func continuesOutside(story, root *html.Node, extras map[*html.Node]bool) bool {
	outside := 0
	for _, n := range outermostWhere(root, func(n *html.Node) bool {
		return n == story || extras[n] || isCode(n) || n.DataAtom == atom.Dl
	}) {
		if n != story && !extras[n] && !holds(n, story) && (n.DataAtom != atom.Dl || measure(n).prose() > minStory) {
			outside++
		}
	}
	return outside >= 2 && story != root
}
