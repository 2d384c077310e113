package orderly

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

type token struct {
	kind html.TokenType
	// data is a tag's name in lower case, or else the text as it is written.
	data        string
	atom        atom.Atom
	attributes  []html.Attribute
	selfClosing bool
	from        string // the page from a tag's start on
}

// scanner cuts a page into tokens. Once it has declined, they mean nothing.
type scanner struct {
	rest       string
	declined   bool
	attributes []html.Attribute // room for those to come
}

func (s *scanner) require(orderly bool) { s.declined = s.declined || !orderly }

// next gives all markup but tags and comments the kind of a doctype.
func (s *scanner) next() token {
	switch end := textEnd(s.rest); {
	case end > 0 || s.rest == "":
		text := s.rest[:end]
		s.rest = s.rest[end:]
		return token{kind: html.TextToken, data: text}
	case isLetter(s.rest[1]):
		return s.tag(html.StartTagToken, len("<"))
	case s.rest[1] == '/' && len(s.rest) > 2 && isLetter(s.rest[2]):
		return s.tag(html.EndTagToken, len("</"))
	case strings.HasPrefix(s.rest, "<!--"):
		s.rest = s.rest[len("<!--"):]
		text := s.upTo("-->")
		s.require(!strings.HasPrefix(text, ">") && !strings.HasPrefix(text, "->") && !strings.Contains(text, "--!>"))
		return token{kind: html.CommentToken, data: text}
	}
	return token{kind: html.DoctypeToken, data: s.upTo(">")}
}

// textEnd returns where the first markup starts.
func textEnd(page string) int {
	for at := 0; ; at++ {
		i := strings.IndexByte(page[at:], '<')
		if at += i; i < 0 || at+1 == len(page) {
			return len(page)
		}
		if c := page[at+1]; isLetter(c) || c == '/' || c == '!' || c == '?' {
			return at
		}
	}
}

func (s *scanner) upTo(end string) string {
	text, rest, found := strings.Cut(s.rest, end)
	s.rest = rest
	s.require(found)
	return text
}

// The classes of the bytes in a tag.
const (
	space = 1 << iota
	closer
	slash
	equals
	unusual // in a name: upper case or not ASCII
)

var classes = func() (table [256]uint8) {
	for c := range table {
		if c >= 'A' && c <= 'Z' || c >= 0x80 {
			table[c] = unusual
		}
	}
	table[' '], table['\t'], table['\n'], table['\f'], table['>'], table['/'], table['='] = space, space, space, space, closer, slash, equals
	return table
}()

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// until reads up to a byte of some classes, and returns the classes that it passed too.
func (s *scanner) until(stops uint8) (text string, passed uint8) {
	i := 0
	for ; i < len(s.rest) && classes[s.rest[i]]&stops == 0; i++ {
		passed |= classes[s.rest[i]]
	}
	text, s.rest = s.rest[:i], s.rest[i:]
	return text, passed
}

// peek passes over space and returns the next byte, which a tag cannot be without.
func (s *scanner) peek() byte {
	for ; s.rest != ""; s.rest = s.rest[1:] {
		if classes[s.rest[0]] != space {
			return s.rest[0]
		}
	}
	s.declined, s.rest = true, ">"
	return '>'
}

func (s *scanner) name(stops uint8) string {
	name, passed := s.until(stops)
	if passed&unusual != 0 {
		s.require(!strings.ContainsFunc(name, func(r rune) bool { return r >= 0x80 }))
		return strings.ToLower(name)
	}
	s.require(name != "")
	return name
}

func (s *scanner) tag(kind html.TokenType, opening int) token {
	t := token{kind: kind, from: s.rest}
	s.rest = s.rest[opening:]
	t.data = s.name(space | slash | closer)
	t.atom = atom.Lookup([]byte(t.data))
	if cap(s.attributes) < maxAttributes {
		s.attributes = make([]html.Attribute, 0, 8*maxAttributes)
	}
	all, references := s.attributes, false
	for c := s.peek(); c != '>' && !s.declined; c = s.peek() {
		if c == '/' {
			s.rest = s.rest[1:]
			t.selfClosing = strings.HasPrefix(s.rest, ">")
			continue
		}
		key, value := s.name(space|slash|closer|equals), s.value()
		if strings.IndexByte(value, '&') >= 0 {
			references = references || strings.Count(value, "&") != strings.Count(value, "&amp;")
			value = strings.ReplaceAll(value, "&amp;", "&")
		}
		if s.require(len(all) < maxAttributes); !slices.ContainsFunc(all, func(a html.Attribute) bool { return a.Key == key }) {
			all = append(all, html.Attribute{Key: key, Val: value})
		}
	}
	s.rest = s.rest[1:]
	if len(all) > 0 {
		t.attributes, s.attributes = slices.Clip(all), all[len(all):]
	}
	if references {
		library := html.NewTokenizer(strings.NewReader(t.from[:len(t.from)-len(s.rest)]))
		library.Next()
		t.attributes = library.Token().Attr
	}
	return t
}

// value reads what follows an attribute's name.
func (s *scanner) value() string {
	if s.peek() != '=' {
		return ""
	}
	s.rest = s.rest[1:]
	if c := s.peek(); c == '"' || c == '\'' {
		quote := s.rest[:1]
		s.rest = s.rest[1:]
		return s.upTo(quote)
	}
	value, _ := s.until(space | closer)
	return value
}

// rawText reads the content of an element that holds no markup, and its end tag.
func (s *scanner) rawText(name string) string {
	content := s.rest
	for !s.declined {
		s.upTo("</")
		if rest := s.rest; len(rest) > len(name) && strings.EqualFold(rest[:len(name)], name) && classes[rest[len(name)]]&(space|slash|closer) != 0 {
			content = content[:len(content)-len(rest)-len("</")]
			s.tag(html.EndTagToken, 0)
			// A script that writes a script inside a comment goes on past its end tag.
			s.require(name != "script" || !strings.Contains(content, "<!--") || !strings.Contains(strings.ToLower(content), "<script"))
			break
		}
	}
	return content
}
