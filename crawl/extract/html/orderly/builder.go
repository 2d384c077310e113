package orderly

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// builder makes the tree of a body.
type builder struct {
	scanner
	open   []element // the body first
	quirks bool
	inForm bool
	// outside takes the comments that follow the end tag of the body or the page.
	outside *html.Node
	// mayCopy is how many bytes are left for joining texts that a stray end tag has parted.
	mayCopy int
	nodes   []html.Node // room for those to come
}

type element struct {
	*html.Node
	traits traits
}

func (b *builder) top() element { return b.open[len(b.open)-1] }

func (b *builder) add(parent *html.Node, kind html.NodeType, data string) *html.Node {
	if len(b.nodes) == 0 {
		b.nodes = make([]html.Node, min(256, 4+len(b.rest)/16))
	}
	n := &b.nodes[0]
	b.nodes, n.Type, n.Data = b.nodes[1:], kind, data
	parent.AppendChild(n)
	return n
}

func (b *builder) insert(t *token, is traits) *html.Node {
	n := b.add(b.top().Node, html.ElementNode, t.data)
	n.DataAtom, n.Attr = t.atom, t.attributes
	if is&(void|raw) == 0 {
		b.open = append(b.open, element{n, is})
		b.require(len(b.open) < maxDepth)
	}
	return n
}

func (b *builder) imply(a atom.Atom) { b.insert(&token{data: a.String(), atom: a}, traitsOf(a)) }

func (b *builder) token(t token) {
	switch {
	case b.declined:
	case t.kind == html.TextToken:
		b.text(unescape(t.data))
	case t.kind == html.CommentToken && b.outside != nil:
		b.add(b.outside, html.CommentNode, unescape(t.data))
	case t.kind == html.CommentToken:
		b.add(b.top().Node, html.CommentNode, unescape(t.data))
	case t.kind == html.StartTagToken:
		b.outside = nil
		b.start(&t, traitsOf(t.atom))
	case t.kind == html.EndTagToken:
		b.outside = nil
		b.end(&t, traitsOf(t.atom))
	default:
		b.declined = true
	}
}

func unescape(text string) string {
	if strings.IndexByte(text, '&') < 0 {
		return text
	}
	return html.UnescapeString(text)
}

func withoutFirstNewline(text string) string {
	return strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
}

func (b *builder) text(text string) {
	top := b.top()
	if (b.outside != nil || top.traits&scaffold != 0) && strings.Trim(text, " \t\r\n\f") != "" {
		b.outside = nil
		b.require(top.traits&scaffold == 0)
	}
	if top.DataAtom == atom.Pre && top.FirstChild == nil {
		text = withoutFirstNewline(text)
	}
	if last := top.LastChild; last != nil && last.Type == html.TextNode {
		last.Data += text
		b.mayCopy -= len(last.Data)
		b.require(b.mayCopy >= 0)
	} else if text != "" {
		b.add(top.Node, html.TextNode, text)
	}
}

// nearest returns the place of the innermost open element that is wanted or has one of some traits, and whether it is wanted.
func (b *builder) nearest(wanted func(element) bool, stops traits) (int, bool) {
	for i := len(b.open) - 1; i > 0; i-- {
		if e := b.open[i]; wanted(e) {
			return i, true
		} else if e.traits&stops != 0 {
			return i, false
		}
	}
	return 0, false
}

func (b *builder) isOpen(a atom.Atom) bool {
	return slices.ContainsFunc(b.open, func(e element) bool { return e.DataAtom == a })
}

// closeFrom closes an open element and those inside it.
func (b *builder) closeFrom(i int) {
	for _, e := range b.open[i:] {
		b.require(e.traits&formatting == 0)
	}
	b.open = b.open[:i]
}

// closeParagraph reports whether there was one.
func (b *builder) closeParagraph() bool {
	i, _ := b.nearest(func(e element) bool { return e.DataAtom == atom.P || e.DataAtom == atom.Button }, boundary)
	if b.open[i].DataAtom != atom.P {
		return false
	}
	b.closeFrom(i)
	return true
}

// closeItem closes the item of a list that a new one follows.
func (b *builder) closeItem(a, other atom.Atom) {
	i, _ := b.nearest(func(e element) bool {
		return e.traits&special != 0 && e.DataAtom != atom.Address && e.DataAtom != atom.Div && e.DataAtom != atom.P
	}, 0)
	if found := b.open[i].DataAtom; found == a || found == other {
		b.closeFrom(i)
	}
}

func (b *builder) start(t *token, is traits) {
	if is&tablePart != 0 {
		b.startTablePart(t, is)
		return
	}
	b.require(is&rare == 0 && b.top().traits&scaffold == 0)
	switch t.atom {
	case atom.A, atom.Button:
		b.require(!b.isOpen(t.atom))
	case atom.Select, atom.Input, atom.Hr:
		b.require(!b.isOpen(atom.Select))
	case atom.Form:
		b.require(!b.inForm)
		b.inForm = true
	case atom.Li:
		b.closeItem(atom.Li, atom.Li)
	case atom.Dd, atom.Dt:
		b.closeItem(atom.Dd, atom.Dt)
	case atom.Option:
		if b.top().DataAtom == atom.Option {
			b.closeFrom(len(b.open) - 1)
		}
		b.require(b.top().DataAtom == atom.Select || !b.isOpen(atom.Select))
	case atom.Svg:
		b.drawing(*t)
		return
	}
	if is&block != 0 || t.atom == atom.Table && !b.quirks {
		b.closeParagraph()
	}
	if is&b.top().traits&heading != 0 {
		b.closeFrom(len(b.open) - 1)
	}
	if n := b.insert(t, is); is&raw != 0 {
		b.fill(n)
	}
}

// fill gives an element that holds no markup its text.
func (b *builder) fill(n *html.Node) {
	text := b.rawText(n.Data)
	switch n.DataAtom {
	case atom.Title:
		text = unescape(text)
	case atom.Textarea:
		text = withoutFirstNewline(unescape(text))
	}
	if text != "" {
		b.add(n, html.TextNode, text)
	}
}

func (b *builder) end(t *token, is traits) {
	top := b.top()
	switch {
	case top.Data == t.data && len(b.open) > 1:
		b.open, b.inForm = b.open[:len(b.open)-1], b.inForm && t.atom != atom.Form
	case is&tablePart != 0 || t.atom == atom.Table:
		i, _ := b.nearest(func(e element) bool { return e.DataAtom == t.atom || e.DataAtom == atom.Table }, 0)
		if b.require(b.open[i].DataAtom == t.atom); !b.declined {
			b.open = b.open[:i]
		}
	case t.atom == atom.Body || t.atom == atom.Html:
		b.require(!b.isOpen(atom.Table) && !b.isOpen(atom.Select))
		if b.outside = b.open[0].Parent; t.atom == atom.Html {
			b.outside = b.outside.Parent
		}
	case is&rare != 0 || top.traits&scaffold != 0 || t.atom == atom.Form || t.atom == atom.Br:
		b.declined = true
	case is&formatting != 0:
		b.require(!b.isOpen(t.atom))
	case t.atom == atom.P:
		if !b.closeParagraph() {
			b.imply(atom.P)
			b.closeParagraph()
		}
	default:
		b.endInPassing(t, is)
	}
}

// endInPassing closes the element that an end tag names and those left open inside it, if the tag reaches so far.
func (b *builder) endInPassing(t *token, is traits) {
	reach := special
	if is&(block|special) != 0 {
		reach = boundary
	}
	named := func(e element) bool { return e.Data == t.data || is&e.traits&heading != 0 }
	i, found := b.nearest(func(e element) bool {
		return named(e) || t.atom == atom.Li && (e.DataAtom == atom.Ul || e.DataAtom == atom.Ol)
	}, reach)
	if found && named(b.open[i]) {
		b.closeFrom(i)
	}
}

// startTablePart ends the parts that the new one follows, and implies those that it needs around it.
func (b *builder) startTablePart(t *token, is traits) {
	depth, found := b.nearest(func(e element) bool { return e.DataAtom == atom.Table }, 0)
	b.require(found && (depth+1 == len(b.open) || b.open[depth+1].DataAtom != atom.Caption))
	within := func(parts ...atom.Atom) {
		if depth++; depth == len(b.open) || !slices.Contains(parts, b.open[depth].DataAtom) {
			b.open = b.open[:depth]
			b.imply(parts[0])
		}
	}
	switch t.atom {
	case atom.Col:
		within(atom.Colgroup)
	case atom.Tr:
		within(atom.Tbody, atom.Thead, atom.Tfoot)
	case atom.Td, atom.Th:
		within(atom.Tbody, atom.Thead, atom.Tfoot)
		within(atom.Tr)
	}
	b.open = b.open[:depth+1]
	b.insert(t, is)
}
