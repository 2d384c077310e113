package laxml

import (
	"encoding/xml"
	"html"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// A reader turns the raw tokens of encoding/xml into properly nested elements.
type reader struct {
	text    string
	input   legalBytes
	decoder *xml.Decoder
	start   int // of the decoder's input within text
	open    []Element
	spaces  map[string][]string // by prefix, innermost last

	repaired        bool
	repairs, reread int
	err             error
}

func (r *reader) resume(offset int) {
	r.start = offset
	r.input.at = offset
	r.decoder = xml.NewDecoder(&r.input)
	r.decoder.Strict = false
	r.decoder.Entity = xml.HTMLEntity
	// The text is UTF-8 by now, whatever it still declares.
	r.decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
}

func (r *reader) offset() int { return r.start + int(r.decoder.InputOffset()) }

// next reads one token. It returns an element that began, or text, or neither.
func (r *reader) next() (Element, string) {
	if n := len(r.open); n > 0 && isVoid(r.open[n-1].Name) {
		r.pop(r.open[n-1].tag.Name)
		return Element{}, ""
	}
	at := r.offset()
	r.input.text = r.text
	// The decoder gathers a tag's attributes before we see any. A longer tag is taken as text.
	if rest := r.text[at:]; len(rest) > maxTagBytes && rest[0] == '<' && rest[1] != '!' {
		r.input.text = r.text[:at+maxTagBytes]
	}
	token, err := r.decoder.RawToken()
	switch token := token.(type) {
	case xml.StartElement:
		return r.push(token), ""
	case xml.EndElement:
		if !isVoid(strings.ToLower(token.Name.Local)) {
			r.pop(token.Name)
		}
	case xml.CharData:
		return Element{}, string(token)
	}
	if err != nil {
		return Element{}, r.repair(at)
	}
	return Element{}, ""
}

// repair takes the start of a token that could not be read as text, and goes on after it.
func (r *reader) repair(at int) (text string) {
	r.repairs++
	r.reread += r.offset() - at
	switch rest := r.text[at:]; {
	case r.offset() >= len(r.text):
		r.err = ErrCutShort
	case r.repairs > maxRepairs || r.reread > 4*len(r.text):
		r.err = errBroken
	case rest[0] == '<':
		r.repaired = r.repaired || !strings.HasPrefix(rest, "<?xml") // XML 1.1 is no fault
		r.resume(at + 1)
		return "<"
	default: // text with a reference to a forbidden character, or with "]]>"
		r.repaired = true
		text, _, _ = strings.Cut(rest, "<")
		r.resume(at + len(text))
		return strings.Map(legalRune, html.UnescapeString(text))
	}
	return ""
}

func (r *reader) push(tag xml.StartElement) Element {
	if len(r.open) == MaxDepth {
		r.err = ErrTooDeep
		return Element{}
	}
	tag.Attr = tag.Attr[:min(len(tag.Attr), maxAttributes)]
	for prefix, uri := range declared(tag) {
		if r.spaces == nil {
			r.spaces = map[string][]string{}
		}
		r.spaces[prefix] = append(r.spaces[prefix], strings.TrimSpace(uri))
	}
	e := Element{Space: tag.Name.Space, Name: strings.ToLower(tag.Name.Local), tag: tag, doc: r, depth: len(r.open) + 1}
	if uris := r.spaces[e.Space]; len(uris) > 0 {
		e.Space = uris[len(uris)-1]
	}
	r.open = append(r.open, e)
	return e
}

// pop closes an element and those left open inside it. A stray end tag closes nothing.
func (r *reader) pop(name xml.Name) {
	for i, e := range slices.Backward(r.open) {
		if e.tag.Name.Space == name.Space && strings.EqualFold(e.Name, name.Local) {
			for _, closed := range r.open[i:] {
				for prefix := range declared(closed.tag) {
					r.spaces[prefix] = r.spaces[prefix][:len(r.spaces[prefix])-1]
				}
			}
			r.open = r.open[:i]
			return
		}
		r.repaired = true
	}
	if r.repairs++; r.repairs > maxRepairs {
		r.err = errBroken
	}
}

// declared yields the prefixes that a tag declares, with their URIs.
func declared(tag xml.StartElement) iter.Seq2[string, string] {
	return func(yield func(prefix, uri string) bool) {
		for _, a := range tag.Attr {
			if a.Name.Space == "xmlns" && !yield(a.Name.Local, a.Value) ||
				a.Name == (xml.Name{Local: "xmlns"}) && !yield("", a.Value) {
				return
			}
		}
	}
}

// legalBytes feeds the decoder, with a space for each control character that XML forbids.
type legalBytes struct {
	text string
	at   int
}

func (l *legalBytes) ReadByte() (byte, error) {
	if l.at == len(l.text) {
		return 0, io.EOF
	}
	l.at++
	return byte(legalRune(rune(l.text[l.at-1]))), nil
}

func legalRune(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == unicode.ReplacementChar {
		return ' '
	}
	return r
}

func (l *legalBytes) Read(p []byte) (n int, err error) {
	for ; n < len(p); n++ {
		if p[n], err = l.ReadByte(); err != nil {
			break
		}
	}
	return n, err
}
