package regular

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// builder is the standard's tree construction, for pages on which every formatting element is closed by its own end tag or with its
// table cell. The list of active formatting elements is then a part of the stack, and the stack tells the mode within a table.
type builder struct {
	*Tree
	scanner
	// open begins with the document.
	open   []element
	phase  phase
	quirks bool
	inForm bool
}

type element struct {
	*html.Node
	kind kind
}

type phase int

const (
	beforeHTML phase = iota
	beforeHead
	inHead
	afterHead
	inBody
	afterBody
	afterHTML
)

func (b *builder) build() {
	b.readPrologue()
	for !b.declined {
		switch b.next() {
		case html.TextToken:
			b.text(b.data)
		case html.StartTagToken:
			b.startTag(kinds[b.tag])
		case html.EndTagToken:
			b.endTag()
		case html.CommentToken:
			b.comment()
		case html.ErrorToken:
			b.advanceTo(inBody)
			return
		default:
			b.decline()
		}
	}
}

// readPrologue leaves what precedes the first tag to the library, and sees by a table in a paragraph whether the doctype asks for quirks.
func (b *builder) readPrologue() {
	page, rest := b.rest, b.rest
	for b.skipSpace(); strings.HasPrefix(b.rest, "<!") || strings.HasPrefix(b.rest, "<?"); b.skipSpace() {
		b.next()
		rest = b.rest
	}
	if b.declined {
		return
	}
	root, err := html.Parse(strings.NewReader(page[:len(page)-len(rest)] + "<p><table>"))
	if err != nil {
		b.decline()
		return
	}
	paragraph := root.LastChild.LastChild.FirstChild
	root.RemoveChild(root.LastChild)
	b.Root, b.quirks, b.open = root, paragraph.FirstChild != nil, append(make([]element, 0, 32), element{root, special | boundsScope})
}

func (b *builder) top() element { return b.open[len(b.open)-1] }

func (b *builder) add(parent *html.Node, kind html.NodeType, data string) *html.Node {
	n := &b.nodes.take(1)[0]
	n.Type, n.Data, n.Parent, n.PrevSibling = kind, data, parent, parent.LastChild
	if parent.LastChild == nil {
		parent.FirstChild = n
	} else {
		parent.LastChild.NextSibling = n
	}
	parent.LastChild = n
	return n
}

// push opens an element, with no attributes.
func (b *builder) push(tag atom.Atom, name string, k kind) *html.Node {
	n := b.add(b.top().Node, html.ElementNode, name)
	n.DataAtom = tag
	if b.open = append(b.open, element{n, k}); len(b.open) > maxDepth {
		b.decline()
	}
	return n
}

func (b *builder) imply(tag atom.Atom) { b.push(tag, tag.String(), kinds[tag]) }

func (b *builder) pop() { b.open = b.open[:len(b.open)-1] }

// insert adds the element of the start tag, and leaves it open if it has children to come.
func (b *builder) insert(k kind) {
	n := b.push(b.tag, b.data, k)
	if len(b.attr) > 0 {
		n.Attr = b.attributes.take(len(b.attr))
		copy(n.Attr, b.attr)
	}
	if k&formatting != 0 && len(n.Attr) > 1 { // as the library does, to compare them
		slices.SortFunc(n.Attr, func(a, b html.Attribute) int { return strings.Compare(a.Key, b.Key) })
	}
	if k&rawText != 0 {
		text := b.rawText(n.Data)
		if n.DataAtom == atom.Title || n.DataAtom == atom.Textarea {
			text = unescape(text, false)
		}
		b.addText(text)
	}
	if k&(void|rawText) != 0 {
		b.pop()
	}
}

func (b *builder) addText(text string) {
	parent := b.top().Node
	if parent.FirstChild == nil && (parent.DataAtom == atom.Pre || parent.DataAtom == atom.Textarea) {
		text = strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
	}
	switch last := parent.LastChild; {
	case text == "":
	case last != nil && last.Type == html.TextNode:
		last.Data += text
		b.work += len(last.Data) >> 8
	default:
		b.add(parent, html.TextNode, text)
	}
}

// advanceTo opens and closes the html, head and body that the page has left out before a phase.
func (b *builder) advanceTo(p phase) {
	for ; b.phase < p && !b.declined; b.phase++ {
		if b.phase == inHead {
			b.pop()
		} else {
			b.imply(opens[b.phase])
		}
	}
}

// opens has the element whose start ends a phase.
var opens = [...]atom.Atom{beforeHTML: atom.Html, beforeHead: atom.Head, afterHead: atom.Body}

func (b *builder) text(text string) {
	if b.phase == inBody && b.top().kind&holdsRows == 0 {
		b.addText(text)
		return
	}
	words := strings.TrimLeft(text, whitespace)
	switch {
	case words != "" && b.top().kind&holdsRows != 0:
		b.decline()
	case b.phase < inHead:
		text = words
	case b.phase < inBody:
		b.addText(text[:len(text)-len(words)])
		text = words
	}
	if words != "" {
		b.enterBody()
	}
	b.addText(text)
}

func (b *builder) enterBody() {
	b.advanceTo(inBody)
	b.phase = inBody
}

func (b *builder) comment() {
	switch b.phase {
	case afterHTML:
		b.add(b.Root, html.CommentNode, b.data)
	case afterBody:
		b.add(b.open[1].Node, html.CommentNode, b.data)
	default:
		b.add(b.top().Node, html.CommentNode, b.data)
	}
}

func (b *builder) startTag(k kind) {
	switch {
	case k&unsupported != 0:
		b.decline()
	case b.tag == atom.Html || b.tag == atom.Head || b.tag == atom.Body:
		p := phase(slices.Index(opens[:], b.tag))
		if b.advanceTo(p); b.phase != p {
			b.decline()
		}
		b.insert(k)
		b.phase++
	case b.phase < inBody && k&metadata != 0:
		if b.advanceTo(inHead); b.phase != inHead {
			b.decline()
		}
		b.insert(k)
	default:
		b.enterBody()
		b.startInBody(k)
	}
}

func (b *builder) startInBody(k kind) {
	switch top := b.top(); {
	case k&tablePart != 0:
		b.prepareTable()
	case top.kind&holdsRows != 0:
		if b.tag != atom.Script && b.tag != atom.Style || top.DataAtom == atom.Colgroup {
			b.decline()
		}
	case k&foreign != 0:
		b.insertForeign()
		return
	case k != 0:
		b.closeBefore(k)
	}
	b.insert(k)
}

// closeBefore closes the elements that the start tag ends.
func (b *builder) closeBefore(k kind) {
	switch b.tag {
	case atom.A, atom.Button, atom.Select:
		b.declineInside(b.tag)
	case atom.Input, atom.Hr:
		b.declineInside(atom.Select)
	case atom.Form:
		if b.inForm {
			b.decline()
		}
		b.inForm = true
	case atom.Li, atom.Dd, atom.Dt:
		b.closeListItem()
	case atom.Option, atom.Optgroup:
		if b.top().DataAtom == atom.Option {
			b.pop()
		}
		if top := b.top(); top.kind&optionalEnd != 0 && (top.DataAtom != atom.Optgroup || b.tag != atom.Option) {
			b.decline()
		}
	}
	if k&closesParagraph != 0 || b.tag == atom.Table && !b.quirks {
		b.closeAt(b.inScope(atom.P, atom.Button))
	}
	if k&heading != 0 && b.top().kind&heading != 0 {
		b.pop()
	}
}

func (b *builder) isOpen(tag atom.Atom) bool {
	return slices.ContainsFunc(b.open, func(e element) bool { return e.DataAtom == tag })
}

func (b *builder) declineInside(tag atom.Atom) {
	if b.isOpen(tag) {
		b.decline()
	}
}

func (b *builder) closeListItem() {
	for i, e := range slices.Backward(b.open) {
		switch tag := e.DataAtom; {
		case b.tag == atom.Li && tag == atom.Li, b.tag != atom.Li && (tag == atom.Dd || tag == atom.Dt):
			b.closeAt(i)
			return
		case e.kind&special != 0 && tag != atom.Address && tag != atom.Div && tag != atom.P:
			return
		}
	}
}

// inScope returns the place of the innermost open element with a tag, or -1 if there is none within the scope, which more tags may bound.
func (b *builder) inScope(tag atom.Atom, bounds ...atom.Atom) int {
	for i, e := range slices.Backward(b.open) {
		if e.DataAtom == tag {
			return i
		}
		if e.kind&boundsScope != 0 || slices.Contains(bounds, e.DataAtom) {
			break
		}
	}
	return -1
}

// closeAt closes the element at a place, unless that is -1, and those within it.
func (b *builder) closeAt(place int) {
	if place >= 0 {
		b.declineIfOpen(place+1, formatting|needsEnd)
		b.open = b.open[:place]
	}
}

func (b *builder) declineIfOpen(from int, k kind) {
	if slices.ContainsFunc(b.open[from:], func(e element) bool { return e.kind&k != 0 }) {
		b.decline()
	}
}

func (b *builder) endTag() {
	top := b.top()
	if b.phase == inBody && b.tag == top.DataAtom && b.tag != 0 && b.tag != atom.Body && b.tag != atom.Form {
		b.pop()
		return
	}
	switch k := kinds[b.tag]; {
	case b.phase == inHead && b.tag == atom.Head:
		b.advanceTo(afterHead)
	case b.tag == atom.Body || b.tag == atom.Html:
		if b.enterBody(); b.inScope(atom.Body) < 0 {
			b.decline()
		}
		if b.phase = afterBody; b.tag == atom.Html {
			b.phase = afterHTML
		}
	case b.phase < inBody, k&unsupported != 0, b.tag == atom.Br:
		b.decline()
	case k&tablePart != 0 || b.tag == atom.Table:
		b.closeTablePart()
	case top.kind&holdsRows != 0:
		b.decline()
	default:
		b.phase = inBody
		b.endInBody(k)
	}
}

func (b *builder) endInBody(k kind) {
	switch {
	case k&closedInScope != 0:
		b.closeAt(b.inScope(b.tag))
	case b.tag == atom.Li:
		b.closeAt(b.inScope(atom.Li, atom.Ol, atom.Ul))
	case b.tag == atom.P:
		if b.inScope(atom.P, atom.Button) < 0 {
			b.imply(atom.P)
		}
		b.closeAt(b.inScope(atom.P, atom.Button))
	case b.tag == atom.Form && b.top().DataAtom == atom.Form:
		b.pop()
		b.inForm = false
	case b.tag == atom.Form, k&formatting != 0 && b.isOpen(b.tag):
		b.decline()
	default:
		b.closeInnermost(k)
	}
}

// closeInnermost closes the element that the end tag names, or any heading for that of a heading, if it can reach one.
func (b *builder) closeInnermost(k kind) {
	bound := special
	if k&heading != 0 {
		bound = boundsScope
	}
	for i, e := range slices.Backward(b.open) {
		if e.Data == b.data || e.kind&k&heading != 0 {
			b.closeAt(i)
			return
		}
		if e.kind&bound != 0 {
			return
		}
	}
}
