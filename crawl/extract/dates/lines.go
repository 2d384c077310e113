package dates

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// A line is what a reader sees between two line breaks, or an element that is marked as a date.
type line struct {
	// text is in lower case, and before is what may be its label.
	text, before string
	node         *html.Node
	// number counts the lines from the top, and prose the bytes of those so far that are paragraphs.
	number, prose int
	mark          mark
	// stamp is the date in the element's attributes.
	stamp  time.Time
	linked bool
	// inFooter says that the line may date the site rather than the page.
	inFooter bool
}

// A mark is what an element's markup says of its date.
type mark int

const (
	unmarked mark = iota
	byline        // a line about the post, which may have a date
	dated
	updated
	published
)

// A lineReader collects the lines that may hold a date.
type lineReader struct {
	Page
	lines []line
	// headline is the headline's line. Its number is 0 if there is none.
	headline line
	// opening is the number of the first paragraph's line, or 0.
	opening  int
	inFooter bool
	current  line
	text     []byte
	last     string
}

func (p Page) readLines() *lineReader {
	r := &lineReader{Page: p, current: line{number: 1}}
	r.read(p.Body, unmarked, false)
	r.endLine()
	return r
}

func (r *lineReader) read(n *html.Node, around mark, linked bool) {
	if n.Type == html.TextNode {
		r.addText(n, around, linked)
		return
	}
	if n.Type == html.CommentNode || len(r.lines) >= maxCandidates {
		return
	}
	names := dom.Names(n)
	elsewhere := datesOtherThings(n, names) && !dom.Holds(n, r.Headline)
	if elsewhere && (r.inFooter || !isFooter(n, names)) {
		return
	}
	if dom.IsBlock(n) || n.DataAtom == atom.Td || elsewhere {
		r.endLine()
		if elsewhere {
			r.inFooter = true
			defer func() { r.inFooter = false }()
		}
		defer r.endLine()
	}
	if n == r.Headline {
		r.headline = r.current
	}
	linked = linked || n.DataAtom == atom.A && r.leadsAway(n)
	if m := markOf(n, names); m != unmarked {
		if text := spaced(n); len(text) <= 2*maxDateline {
			if around = max(around, m); m >= dated {
				r.addMarked(n, text, around, linked)
			}
		}
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		r.read(child, around, linked)
	}
}

func (r *lineReader) addText(n *html.Node, around mark, linked bool) {
	if strings.TrimSpace(n.Data) == "" {
		return
	}
	if r.text = append(append(r.text, n.Data...), ' '); r.current.node == nil {
		r.current.node, r.current.linked = n.Parent, linked
	}
	if hasYear(n.Data) {
		r.current.mark, r.current.linked = min(around, byline), linked
	}
}

// addMarked adds an element as a line of its own, since its date may be in an attribute, or in a box each for day, month and year.
func (r *lineReader) addMarked(n *html.Node, text string, m mark, linked bool) {
	l := line{text: strings.ToLower(text), node: n, number: r.current.number, prose: r.current.prose, mark: m, linked: linked, inFooter: r.inFooter}
	l.before = cmp.Or(strings.ToLower(dom.Tidy(string(r.text[max(0, len(r.text)-maxDateline):]), maxDateline)), labelIn(r.last))
	for _, key := range []string{"datetime", "content", "title", "data-date", "data-time", "data-timestamp", "data-datetime"} {
		if l.stamp.IsZero() {
			l.stamp = r.Page.read(dom.Attr(n, key))
		}
	}
	l.text = r.spellOut(l.text)
	if !l.stamp.IsZero() || hasYear(l.text) {
		r.lines = append(r.lines, l)
	}
}

var (
	shortDate   = regexp.MustCompile(`(^| )(\d\d?\.\d\d?\.)([0-3]\d)($|[ ,])`)
	dayAndMonth = regexp.MustCompile(`^(?:\pL+\.?,? )?(?:\d\d?\.? (\pL{3,12})|(\pL{3,12})\.? \d\d?)\.?$`)
	// The initials and the day that end a report: "(hm, 20.03.2011)".
	signature = regexp.MustCompile(`[.!?] ?\(((?:[\pL. ]{2,30}[,/] ?)?\d\d?\.\d\d?\.\d{2,4}(?: ?[,/] ?[\pL. ]{2,30})?)\)$`)
)

// spellOut completes what can be read only in an element that is marked as a date:
// "3.2.14", which elsewhere is a version, and "21 Oct" on a page whose path has that month and its year.
func (r *lineReader) spellOut(text string) string {
	if m := dayAndMonth.FindStringSubmatch(text); m != nil {
		if in := monthInPath.FindStringSubmatch(r.URL + " " + r.Canonical); in != nil && number(in[2]) == month(m[1]+m[2]) {
			return text + " " + in[1]
		}
	}
	return shortDate.ReplaceAllString(text, "${1}${2}20${3}${4}")
}

func (r *lineReader) endLine() {
	if len(r.text) == 0 {
		return
	}
	const kept = 400 // of a paragraph, whose date would stand at its start
	text := strings.ToLower(dom.Tidy(string(r.text[:min(len(r.text), 4*kept)]), kept))
	l := r.current
	l.inFooter = r.inFooter
	if l.text, l.before = text, labelIn(r.last); hasYear(text) {
		r.lines = append(r.lines, l)
	}
	if len(text) > maxDateline {
		l.prose += len(text)
		if r.headline.number > 0 || r.Headline == nil {
			r.opening = cmp.Or(r.opening, l.number)
		}
		if end := bytes.TrimSpace(r.text); bytes.HasSuffix(end, []byte(")")) {
			if m := signature.FindSubmatch(end[max(0, len(end)-maxDateline):]); m != nil {
				l.text, l.before = strings.ToLower(string(m[1])), ""
				r.lines = append(r.lines, l)
			}
		}
	}
	r.current, r.text, r.last = line{number: l.number + 1, prose: l.prose}, r.text[:0], text
}

// labelIn returns a line if it may be the label of the next, as "Published:" is in a table.
func labelIn(text string) string {
	if len(text) > 40 || strings.Count(text, " ") > 2 || strings.ContainsAny(text, "0123456789") {
		return ""
	}
	return text
}

// hasYear is a cheap test that lets through every date: it has at least four digits.
func hasYear(text string) bool {
	digits := 0
	for i := 0; i < len(text) && digits < 4; i++ {
		if text[i] >= '0' && text[i] <= '9' {
			digits++
		}
	}
	return digits == 4
}

// spaced returns the start of an element's text, with a space between its pieces.
func spaced(root *html.Node) string {
	var text string
	for n := root; n != nil && len(text) <= 2*maxDateline; n = dom.Next(n, root) {
		if n.Type == html.TextNode && n.Parent.DataAtom != atom.Script && n.Parent.DataAtom != atom.Style {
			if piece := dom.Tidy(n.Data, 3*maxDateline); piece != "" {
				text += " " + piece
			}
		}
	}
	return strings.TrimSpace(text)
}

// leadsAway reports a link that has more than a date in it, as that to another post does. A post's own date is often its permalink.
func (r *lineReader) leadsAway(a *html.Node) bool {
	return dom.Attr(a, "href") != "" && len(spaced(a)) > 50 && !dom.Holds(a, r.Headline)
}

// datesOtherThings reports the parts of a page whose dates belong to something else.
func datesOtherThings(n *html.Node, names string) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Nav, atom.Pre, atom.Code, atom.Select, atom.Svg, atom.Figcaption, atom.Blockquote:
		return true
	case atom.Body, atom.Html, atom.Main:
		return false
	case atom.Aside, atom.Footer:
		if !dom.Inside(n, atom.Article) && !dom.ContainsAny(names, "entry", "post", "article", "meta") && !isPostsFooter(n, names) {
			return true
		}
	}
	if names == "" || isPostsFooter(n, names) || dom.ContainsAny(names, "hentry", "type-post") {
		return false
	}
	for name := range strings.FieldsSeq(names) {
		switch {
		case strings.HasPrefix(name, "has-"), strings.HasPrefix(name, "no-"), dom.ContainsAny(name, "with", "meta", "content", "-and-"):
		case dom.HasToken(name, "calendar", "post-calendar", "date-comments", "date_comments") && isShort(n):
			// a post's date as a leaf of a calendar, or with the number of its comments
		case dom.ContainsAny(name, "bewertung", "rezension"), dom.ContainsAny(name, "reviews", "review-") && !dom.ContainsAny(name, "preview", "date"):
			return true
		case dom.ContainsAny(name, "comment", "kommentar", "related", "recent", "latest", "popular", "calendar", "kalender", "caption", "ticker"),
			dom.ContainsAny(name, "sidebar", "footer") && !dom.ContainsAny(name, "entry", "post", "article", "news", "artikel", "beitrag", "card-footer"):
			return true
		}
	}
	return dom.ContainsAny(dom.Attr(n, "itemtype"), "Comment", "Event") || dom.HasToken(dom.Attr(n, "itemprop"), "review", "comment")
}

func isShort(n *html.Node) bool { return len(spaced(n)) <= maxLabel }

func isFooter(n *html.Node, names string) bool {
	return n.DataAtom == atom.Footer || strings.Contains(names, "footer") && !dom.ContainsAny(names, "comment", "widget")
}

func isPostsFooter(n *html.Node, names string) bool {
	return (n.DataAtom == atom.Footer || names == "footer") &&
		(n.Parent.DataAtom == atom.Article || dom.HasToken(dom.Attr(n.Parent, "class"), "post", "entry", "hentry", "article"))
}

func markOf(n *html.Node, names string) mark {
	property := dom.Attr(n, "itemprop") + " " + dom.Attr(n, "property")
	_, pubdate := dom.Lookup(n, "pubdate")
	switch {
	case pubdate, dom.ContainsAny(property, "datePublished", "dc:created", "dc:issued"), dom.HasToken(names, "published", "dt-published"):
		return published
	case dom.ContainsAny(property, "dateModified"), dom.ContainsAny(names, "updat", "modif", "revis", "lastmod"):
		return updated
	case dom.ContainsAny(names, "today", "heute", "current", "clock", "event", "termin"):
		return unmarked
	case n.DataAtom == atom.Time, dom.ContainsAny(property, "dateCreated", "dc:date"),
		dom.ContainsAny(names, "date", "time", "publi", "posted", "created", "datum", "fecha", "submitted", "calendar"):
		return dated
	case dom.ContainsAny(names, "byline", "meta", "author", "autor", "postinfo", "post-info", "post_info", "entry-info", "article-info", "entry-utility"):
		return byline
	}
	return unmarked
}
