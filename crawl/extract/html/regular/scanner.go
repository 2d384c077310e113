package regular

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// scanner cuts a page into tokens. Once it has declined the page, it is at the end.
type scanner struct {
	rest     string
	declined bool
	work     int

	// These describe the last token. Its data is a text, a comment or a tag's name.
	fromToken   string // the page from its start on
	data        string
	tag         atom.Atom
	attr        []html.Attribute
	selfClosing bool
}

func (s *scanner) decline() html.TokenType {
	s.rest, s.declined = "", true
	return html.ErrorToken
}

const whitespace = " \t\n\f\r"

// The classes of bytes.
const (
	space = 1 << iota
	endsTagName
	endsAttributeName
	endsBareValue
	letter
	upper
	digit
)

var classes = func() (of [256]uint8) {
	const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for class, members := range map[uint8]string{
		space: whitespace, endsTagName: whitespace + "/>", endsAttributeName: whitespace + "/>=", endsBareValue: whitespace + ">",
		letter: capitals + strings.ToLower(capitals), upper: capitals, digit: "0123456789",
	} {
		for _, c := range []byte(members) {
			of[c] |= class
		}
	}
	return of
}()

// is reports whether text has a byte of some class at i.
func is(text string, i int, class uint8) bool { return i < len(text) && classes[text[i]]&class != 0 }

func (s *scanner) skipSpace() {
	for is(s.rest, 0, space) {
		s.rest = s.rest[1:]
	}
}

func (s *scanner) skip(c byte) bool {
	if s.rest == "" || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// until takes the bytes before the first of some class, and says which classes they have.
func (s *scanner) until(class uint8) (taken string, have uint8) {
	rest, i := s.rest, 0
	for ; i < len(rest) && classes[rest[i]]&class == 0; i++ {
		have |= classes[rest[i]]
	}
	s.rest = rest[i:]
	return rest[:i], have
}

// name is until in lower case.
func (s *scanner) name(end uint8) string {
	name, have := s.until(end)
	if have&upper == 0 {
		return name
	}
	lower := []byte(name)
	for i, c := range lower {
		if classes[c]&upper != 0 {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

// through takes the text before a closing mark, and the mark.
func (s *scanner) through(mark string) (text string) {
	text, rest, found := strings.Cut(s.rest, mark)
	if s.rest = rest; !found {
		s.decline()
	}
	return text
}

// next returns ErrorToken at the end.
func (s *scanner) next() html.TokenType {
	if s.work++; s.work > maxWork {
		return s.decline()
	}
	if n := textLength(s.rest); n > 0 {
		s.data, s.rest = unescape(s.rest[:n], false), s.rest[n:]
		return html.TextToken
	}
	kind := html.ErrorToken
	s.fromToken = s.rest
	switch {
	case s.rest == "":
	case is(s.rest, 1, letter):
		s.rest, kind = s.rest[1:], html.StartTagToken
		s.readTag()
	case s.rest[1] != '/':
		kind = s.readDeclaration()
	case is(s.rest, 2, letter):
		s.rest, kind = s.rest[2:], html.EndTagToken
		s.readTag()
	default:
		s.decline()
	}
	if s.declined {
		return html.ErrorToken
	}
	return kind
}

func textLength(text string) (n int) {
	for ; n < len(text); n++ {
		if text[n] != '<' {
			i := strings.IndexByte(text[n:], '<')
			if i < 0 {
				break
			}
			n += i
		}
		if n+1 < len(text) && (classes[text[n+1]]&letter != 0 || text[n+1] == '/' || text[n+1] == '!' || text[n+1] == '?') {
			return n
		}
	}
	return len(text)
}

func (s *scanner) readTag() {
	s.data = s.name(endsTagName)
	s.tag, s.attr, s.selfClosing = atom.Lookup([]byte(s.data)), s.attr[:0], false
	for s.skipSpace(); !s.skip('>'); s.skipSpace() {
		if s.skip('/') {
			s.selfClosing = strings.HasPrefix(s.rest, ">")
			continue
		}
		key, value := s.name(endsAttributeName), ""
		if s.skipSpace(); s.skip('=') {
			value = s.readValue()
		}
		if s.work++; key == "" || len(s.attr) == maxAttributes || slices.ContainsFunc(s.attr, func(a html.Attribute) bool { return a.Key == key }) {
			s.decline()
			return
		}
		s.attr = append(s.attr, html.Attribute{Key: key, Val: unescape(value, true)})
	}
}

func (s *scanner) readValue() string {
	switch s.skipSpace(); {
	case s.skip('"'):
		return s.through(`"`)
	case s.skip('\''):
		return s.through("'")
	}
	value, _ := s.until(endsBareValue)
	return value
}

// readDeclaration reads what begins with "<!" or "<?".
func (s *scanner) readDeclaration() html.TokenType {
	switch rest := s.rest; {
	case strings.HasPrefix(rest, "<!--"):
		s.rest = rest[len("<!--"):]
		if s.data = s.through("-->"); strings.HasPrefix(strings.TrimLeft(s.data, "-"), ">") || strings.Contains(s.data, "--!>") {
			s.decline()
		}
	case hasPrefixFold(rest, "<!doctype"):
		s.through(">")
		return html.DoctypeToken
	case strings.HasPrefix(rest, "<![CDATA["):
		s.decline()
	default:
		s.rest = strings.TrimPrefix(rest[1:], "!")
		s.data = s.through(">")
	}
	s.data = unescape(s.data, false)
	return html.CommentToken
}

// hasPrefixFold compares with a prefix in lower-case ASCII.
func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

// rawText takes the content of an element in which tags are text, and its end tag.
func (s *scanner) rawText(name string) string {
	all := s.rest
	for !s.declined {
		if s.through("</"); !hasPrefixFold(s.rest, name) || !is(s.rest, len(name), endsTagName) {
			continue
		}
		text := all[:len(all)-len(s.rest)-len("</")]
		// After these two, an end tag may be a part of the script.
		if name == "script" && strings.Contains(text, "<!--") && strings.Contains(strings.ToLower(text), "<script") {
			s.decline()
		}
		s.readTag()
		return text
	}
	return ""
}

var commonReferences = map[string]string{"&lt;": "<", "&gt;": ">", "&amp;": "&", "&quot;": `"`, "&nbsp;": "\u00a0"}

// unescape replaces character references.
func unescape(text string, inAttribute bool) string {
	at := strings.IndexByte(text, '&')
	if at < 0 {
		return text
	}
	var plain strings.Builder
	for plain.Grow(len(text)); at >= 0; at = strings.IndexByte(text, '&') {
		end := at + 1
		numeric := strings.HasPrefix(text[end:], "#")
		for is(text, end, letter|digit) || numeric && end == at+1 {
			end++
		}
		closed := strings.HasPrefix(text[end:], ";")
		if closed {
			end++
		}
		reference := text[at:end]
		meant, known := commonReferences[reference]
		if !known {
			meant = html.UnescapeString(reference)
			// In an address, "&copy=1" and "&notify" are parameters.
			partly := len(meant) > 1 && meant[len(meant)-1] == text[end-1]
			if inAttribute && !numeric && (partly || !closed && strings.HasPrefix(text[end:], "=")) {
				meant = reference
			}
		}
		plain.WriteString(text[:at])
		plain.WriteString(meant)
		text = text[end:]
	}
	plain.WriteString(text)
	return plain.String()
}
