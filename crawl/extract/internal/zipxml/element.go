package zipxml

import (
	"encoding/xml"
	"io"
	"iter"
	"strings"

	"golang.org/x/net/html/charset"

	"freshet/crawl/extract/internal/document"
	"freshet/internal/textfile"
)

const (
	maxDepth = 256
	// maxToken bounds one tag or one run of text, which the decoder holds whole.
	maxToken = 4 << 20
)

// Element is an element of a part or, if it has no Name, a run of text. Names have no namespace, so that the strict and the
// transitional spelling of Office's formats read alike. Its content can be read once, before the element after it.
type Element struct {
	Name, Data string

	attributes []xml.Attr
	depth      int
	parser     *parser
}

type parser struct {
	archive *Archive
	input   io.LimitedReader
	decoder *xml.Decoder
	depth   int
}

// Root returns the root element of a part. It is empty if the archive has failed.
func (a *Archive) Root(name string) Element {
	p := &parser{archive: a, input: io.LimitedReader{R: textfile.NewReader(a.Reader(name))}}
	p.decoder = xml.NewDecoder(&p.input)
	p.decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") { // its byte order mark has been obeyed
			return r, nil
		}
		return charset.NewReaderLabel(label, r)
	}
	for root := range (Element{parser: p}).Children() {
		return root
	}
	return Element{}
}

// OptionalRoot is Root for a part that may be missing.
func (a *Archive) OptionalRoot(name string) Element {
	if name == "" || !a.Has(name) {
		return Element{}
	}
	return a.Root(name)
}

func (p *parser) next() (e Element, ok bool) {
	p.input.N = maxToken
	token, err := p.decoder.RawToken()
	switch t := token.(type) {
	case xml.StartElement:
		p.depth++
		e = Element{Name: t.Name.Local, attributes: t.Attr, depth: p.depth, parser: p}
	case xml.EndElement:
		if p.depth--; p.depth == 0 { // the checksum is tested at the part's end
			_, _ = io.Copy(io.Discard, p.input.R)
		}
	case xml.CharData:
		e.Data = string(t)
	}
	if p.input.N == 0 || p.depth > maxDepth {
		p.archive.Fail(ErrExplodes)
	} else if err != nil {
		p.archive.Fail(ErrDamaged)
	}
	return e, e.Name != "" || e.Data != ""
}

// Nodes yields the elements and the text directly inside e. What the caller leaves unread of each is skipped.
func (e Element) Nodes() iter.Seq[Element] {
	return func(yield func(Element) bool) {
		for p := e.parser; p != nil && p.archive.err == nil && p.depth >= e.depth; {
			direct := p.depth == e.depth
			if node, ok := p.next(); ok && direct && !yield(node) {
				return
			}
		}
	}
}

// Children is Nodes without the text.
func (e Element) Children() iter.Seq[Element] {
	return func(yield func(Element) bool) {
		for node := range e.Nodes() {
			if node.Name != "" && !yield(node) {
				return
			}
		}
	}
}

// Descendants yields the elements at any depth inside e, except within those whose content the caller reads.
func (e Element) Descendants() iter.Seq[Element] {
	return func(yield func(Element) bool) {
		for p := e.parser; p != nil && p.archive.err == nil && p.depth >= e.depth; {
			if node, _ := p.next(); node.Name != "" && !yield(node) {
				return
			}
		}
	}
}

// Text returns all the text inside e.
func (e Element) Text() string {
	var text strings.Builder
	for p := e.parser; p != nil && p.archive.err == nil && p.depth >= e.depth; {
		node, _ := p.next()
		p.archive.Append(&text, node.Data)
	}
	return text.String()
}

// Append adds to a text that is being gathered, and fails the archive if that alone passes the limit on a document's text.
func (a *Archive) Append(to *strings.Builder, text string) {
	if to.Len()+len(text) > document.MaxTextBytes {
		a.Fail(document.ErrMuchText)
		return
	}
	to.WriteString(text)
}

// Attr returns an attribute's value, or "".
func (e Element) Attr(name string) string {
	for _, a := range e.attributes {
		if a.Name.Local == name && a.Name.Space != "xmlns" {
			return a.Value
		}
	}
	return ""
}

// PrefixedAttr is Attr for an attribute with a prefix, such as r:id, that may stand beside one of the same name without.
func (e Element) PrefixedAttr(name string) string {
	for _, a := range e.attributes {
		if a.Name.Local == name && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

// Fields returns the text of the first element of each of some names inside e.
func (e Element) Fields(names ...string) map[string]string {
	fields := map[string]string{}
	for inner := range e.Descendants() {
		for _, name := range names {
			if inner.Name == name && fields[name] == "" {
				fields[name] = inner.Text()
			}
		}
	}
	return fields
}
