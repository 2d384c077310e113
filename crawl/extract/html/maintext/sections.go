package maintext

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
	"freshet/internal/page"
)

const (
	// maxLeadIn is how many bytes, such as "Step 2", may stand between the start of an element and the heading that it is about.
	maxLeadIn = 80
	// maxAnchors is how many anchors around one title are weighed.
	maxAnchors = 16
)

// An outliner finds the sections of a text while it is being written. Offsets are into that text.
type outliner struct {
	sections []page.Section
	// anchors holds the latest ones that no title has passed yet. seen has all so far: a browser goes to the first of a name.
	anchors []anchor
	seen    map[string]bool
	// open holds the headings whose sections go on, the outermost first, and terms the terms whose definitions do.
	open  []openHeading
	terms []openTerm
	// linkEnd is where the latest link to another page ends.
	linkEnd int
}

// anchor is an element that a link can lead to.
type anchor struct {
	name   string
	node   *html.Node
	offset int
}

type openHeading struct{ section, level int }

type openTerm struct {
	section int
	list    *html.Node
	defined bool // a definition has followed it, so the next term ends it
}

func anchorName(n *html.Node) string {
	if id := dom.Attr(n, "id"); id != "" || n.DataAtom != atom.A {
		return id
	}
	return dom.Attr(n, "name")
}

// enter notes the start of an element.
func (o *outliner) enter(n *html.Node, offset int) {
	switch n.DataAtom {
	case atom.Dt:
		o.closeTerms(offset, func(t openTerm) bool { return t.defined && t.list == listOf(n) })
	case atom.Dd:
		for i := len(o.terms) - 1; i >= 0 && !o.terms[i].defined && o.terms[i].list == listOf(n); i-- {
			o.terms[i].defined = true
		}
	}
	name := anchorName(n)
	if name == "" || len(name) > page.MaxAnchorBytes || o.seen[name] {
		return
	}
	if o.seen == nil {
		o.seen = map[string]bool{}
	}
	if o.seen[name] = true; len(o.anchors) == maxAnchors {
		o.anchors = slices.Delete(o.anchors, 0, 1)
	}
	o.anchors = append(o.anchors, anchor{name, n, offset})
}

// listOf returns the list of a term or definition, which may be wrapped in a div.
func listOf(n *html.Node) *html.Node {
	if n.Parent.DataAtom == atom.Div {
		return n.Parent.Parent
	}
	return n.Parent
}

// leave notes the end of an element whose text runs from start to the end of text.
func (o *outliner) leave(n *html.Node, text []byte, start int) {
	o.closeTerms(len(text), func(t openTerm) bool { return t.list == n })
	if len(text) == start || len(o.sections) == page.MaxSections {
		return
	}
	switch {
	case dom.IsHeading(n):
		o.addHeading(n, text, start)
	case n.DataAtom == atom.Dt:
		o.addTerm(n, listOf(n), text, start)
	case isFirstCell(n):
		o.addTerm(n.Parent, n.Parent, text, start)
	}
}

func isFirstCell(n *html.Node) bool {
	if n.DataAtom != atom.Td && n.DataAtom != atom.Th {
		return false
	}
	before := n.PrevSibling
	for before != nil && before.Type != html.ElementNode {
		before = before.PrevSibling
	}
	return before == nil
}

func (o *outliner) addHeading(n *html.Node, text []byte, start int) {
	section, ok := o.titled(text, start, len(text))
	if !ok {
		return
	}
	section.Anchor = o.takeAnchor(n, text[section.Start:], func(a anchor) bool {
		return a.offset >= start || start-a.offset <= maxLeadIn && dom.Holds(a.node, n)
	})
	level := int(n.Data[1] - '0')
	for len(o.open) > 0 && o.open[len(o.open)-1].level >= level {
		o.sections[o.open[len(o.open)-1].section].End = start
		o.open = o.open[:len(o.open)-1]
	}
	// Without an anchor it stays part of a section that has one, which is the nearest that a link can get.
	if section.Anchor == "" && (len(o.terms) > 0 || len(o.open) > 1 && o.sections[o.open[len(o.open)-1].section].Anchor != "") {
		return
	}
	o.open, o.sections = append(o.open, openHeading{len(o.sections), level}), append(o.sections, section)
}

// addTerm adds a term of a list, or the row of a table, if it has an anchor. Its title is its first line.
func (o *outliner) addTerm(n, list *html.Node, text []byte, start int) {
	end := len(text)
	if line := bytes.IndexByte(text[start+1:], '\n'); line >= 0 && n.DataAtom == atom.Tr {
		end = start + 1 + line
	}
	section, ok := o.titled(text, start, end)
	if !ok {
		return
	}
	// An anchor on a whole table, or far down a cell, is not that of the row.
	section.Anchor = o.takeAnchor(n, text[section.Start:end], func(a anchor) bool {
		return a.offset >= start && a.offset < end && (n.DataAtom == atom.Dt || dom.Holds(n, a.node)) || n.DataAtom == atom.Dt && a.offset == end
	})
	// An entry of an index ends in a link to another page, and has no definition.
	isEntry := n.DataAtom == atom.Dt && o.linkEnd == end && !isDefined(n)
	if section.Anchor != "" && !isEntry {
		section.Term = true
		o.terms, o.sections = append(o.terms, openTerm{section: len(o.sections), list: list}), append(o.sections, section)
	}
}

func isDefined(term *html.Node) bool {
	next := term.NextSibling
	for next != nil && next.Type != html.ElementNode {
		next = next.NextSibling
	}
	return next != nil && next.DataAtom == atom.Dd
}

// titled returns a section with the title from start up to end, unless that holds the title of another.
func (o *outliner) titled(text []byte, start, end int) (page.Section, bool) {
	if text[start] <= ' ' {
		start++
	}
	return page.Section{Start: start, TitleEnd: end}, len(o.sections) == 0 || o.sections[len(o.sections)-1].TitleEnd <= start
}

// takeAnchor chooses among the anchors on, in, before and around a title. Its own wins, then the one that repeats
// most of its words, since numbered anchors change with each edition, and then the nearest.
func (o *outliner) takeAnchor(n *html.Node, title []byte, near func(anchor) bool) (name string) {
	words, most := "", -1
	for _, a := range o.anchors {
		if !near(a) {
			continue
		}
		if a.node == n {
			name = a.name
			break
		}
		if words == "" {
			words = strings.ToLower(string(title[:min(len(title), maxHeadingBytes)]))
		}
		if shared := sharedBytes(a.name, words); shared >= most {
			name, most = a.name, shared
		}
	}
	o.anchors = o.anchors[:0]
	return name
}

// sharedBytes returns the length of an anchor's words that a title in lower case has too.
func sharedBytes(anchor, title string) (n int) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(anchor), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if strings.Contains(title, word) {
			n += len(word)
		}
	}
	return n
}

// closeTerms ends the innermost terms while they meet a test, and the headings inside their definitions.
func (o *outliner) closeTerms(offset int, ends func(openTerm) bool) {
	for len(o.terms) > 0 && ends(o.terms[len(o.terms)-1]) {
		term := o.terms[len(o.terms)-1].section
		o.sections[term].End, o.terms = offset, o.terms[:len(o.terms)-1]
		for len(o.open) > 0 && o.open[len(o.open)-1].section > term {
			o.sections[o.open[len(o.open)-1].section].End, o.open = offset, o.open[:len(o.open)-1]
		}
	}
}

// finish ends the sections that last until the end of the text.
func (o *outliner) finish(end int) []page.Section {
	for i := range o.sections {
		if o.sections[i].End == 0 {
			o.sections[i].End = end
		}
	}
	return o.sections
}

// keepAnchor leaves the anchor of a link in place when the link itself, such as the sign beside a heading, is removed.
func keepAnchor(n *html.Node) {
	if _, hidden := dom.Lookup(n, "hidden"); n.DataAtom != atom.A || hidden || hidingStyle.MatchString(dom.Attr(n, "style")) {
		return // a browser does not scroll to what it does not lay out
	}
	if name := anchorName(n); name != "" {
		n.Parent.InsertBefore(&html.Node{Type: html.ElementNode, DataAtom: atom.Span, Data: "span", Attr: []html.Attribute{{Key: "id", Val: name}}}, n)
	}
}
