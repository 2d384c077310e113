package html

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// React streams a page in segments. Each arrives as <div hidden id="S:1"> after the page's frame, and a script moves it to
// <template id="B:1">, in place of the "Loading…" that follows that, or to <template id="P:1">.

const (
	maxSegments = 1000
	// maxFallback is how many nodes may stand in for a segment.
	maxFallback = 200
)

var segmentID = regexp.MustCompile(`^(.*)S:([0-9a-f]+)$`)

// placeStreamed does what those scripts would.
func placeStreamed(root *html.Node) {
	var segments []*html.Node
	places := map[string]*html.Node{}
	for n := range dom.Elements(root) {
		switch id := dom.Attr(n, "id"); {
		case !strings.Contains(id, ":"):
		case n.DataAtom == atom.Template:
			places[id] = n
		case segmentID.MatchString(id) && len(segments) < maxSegments && (isHidden(n) || isHidden(n.Parent)):
			segments = append(segments, n)
		}
	}
	var unplaced []*html.Node
	for _, segment := range segments {
		id := segmentID.FindStringSubmatch(dom.Attr(segment, "id"))
		place := places[id[1]+"P:"+id[2]]
		if boundary := places[id[1]+"B:"+id[2]]; boundary != nil && boundary.Parent != nil && !dom.Holds(segment, boundary) {
			place = boundary
			removeFallback(boundary)
			delete(places, id[1]+"B:"+id[2])
		}
		if place == nil || place.Parent == nil || dom.Holds(segment, place) {
			unplaced = append(unplaced, segment)
			continue
		}
		moveChildren(segment, place.Parent, place)
	}
	if len(unplaced) > 0 {
		showUnplaced(root, unplaced)
	}
}

func isHidden(n *html.Node) bool {
	_, hidden := dom.Lookup(n, "hidden")
	return hidden
}

// removeFallback removes what stands between a boundary and the comment that closes it.
func removeFallback(boundary *html.Node) {
	var fallback []*html.Node
	open := 1
	for n := boundary.NextSibling; n != nil && len(fallback) < maxFallback; n = n.NextSibling {
		if n.Type == html.CommentNode && strings.HasPrefix(n.Data, "$") {
			open++
		} else if n.Type == html.CommentNode && n.Data == "/$" {
			open--
		}
		if open == 0 {
			break
		}
		fallback = append(fallback, n)
	}
	if open > 0 { // something has stripped the comments
		fallback = slices.DeleteFunc(fallback[:min(len(fallback), 3)], func(n *html.Node) bool { return !isLoading(n) })
	}
	for _, n := range fallback {
		n.Parent.RemoveChild(n)
	}
}

func isLoading(n *html.Node) bool { return loading.MatchString(strings.ToLower(dom.Line(n, 40))) }

// showUnplaced puts the segments whose places are unknown at the end of the main part.
func showUnplaced(root *html.Node, segments []*html.Node) {
	main := dom.First(root, atom.Main)
	if main != nil && isLoading(main) {
		moveChildren(main, &html.Node{}, nil)
	}
	for _, segment := range segments {
		if main == nil || dom.Holds(segment, main) {
			moveChildren(segment, segment.Parent, segment)
		} else {
			moveChildren(segment, main, nil)
		}
	}
}

func moveChildren(from, to, before *html.Node) {
	for child := from.FirstChild; child != nil; child = from.FirstChild {
		from.RemoveChild(child)
		to.InsertBefore(child, before)
	}
}
