// Package dom holds the few things that every reader of a parsed page needs.
package dom

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Lookup returns an attribute's value and whether the element has it.
func Lookup(n *html.Node, key string) (string, bool) {
	for i := range n.Attr {
		if n.Attr[i].Key == key {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

// Attr returns an attribute's value, or "".
func Attr(n *html.Node, key string) string {
	value, _ := Lookup(n, key)
	return value
}

// HasToken reports whether a list, separated by spaces or commas, holds one of tokens in any case.
func HasToken(list string, tokens ...string) bool {
	for have := range strings.FieldsFuncSeq(list, func(r rune) bool { return r <= ' ' || r == ',' }) {
		for _, token := range tokens {
			if strings.EqualFold(have, token) {
				return true
			}
		}
	}
	return false
}

// Set makes a set of the words in a list.
func Set(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// Next returns the node after n in document order within root, or nil.
func Next(n, root *html.Node) *html.Node {
	if n.FirstChild != nil {
		return n.FirstChild
	}
	return Skip(n, root)
}

// Skip is like Next but passes over n's descendants.
func Skip(n, root *html.Node) *html.Node {
	for ; n != root; n = n.Parent {
		if n.NextSibling != nil {
			return n.NextSibling
		}
	}
	return nil
}

// Elements yields root, if it is an element, and the elements under it in document order.
func Elements(root *html.Node) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		for n := root; n != nil; n = Next(n, root) {
			if n.Type == html.ElementNode && !yield(n) {
				return
			}
		}
	}
}

// First returns the first element of a kind at or under root, or nil.
func First(root *html.Node, tag atom.Atom) *html.Node {
	for n := range Elements(root) {
		if n.DataAtom == tag {
			return n
		}
	}
	return nil
}

// Inside reports whether n has an ancestor of the given kind.
func Inside(n *html.Node, tag atom.Atom) bool {
	for n = n.Parent; n != nil; n = n.Parent {
		if n.DataAtom == tag {
			return true
		}
	}
	return false
}

// IsHeading reports whether n is one of h1 to h6.
func IsHeading(n *html.Node) bool {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return true
	}
	return false
}

// IsBlock reports whether n stands on lines of its own.
func IsBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Br, atom.Caption, atom.Center,
		atom.Dd, atom.Details, atom.Dialog, atom.Dir, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption,
		atom.Figure, atom.Footer, atom.Form, atom.Header, atom.Hgroup, atom.Hr, atom.Legend, atom.Li, atom.Listing,
		atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Plaintext, atom.Pre, atom.Section, atom.Summary,
		atom.Table, atom.Tr, atom.Ul, atom.Xmp:
		return true
	}
	return IsHeading(n)
}

// Line returns the text under root as one line of at most limit bytes.
func Line(root *html.Node, limit int) string {
	var text string
	for n := root; n != nil && len(text) <= limit; {
		switch {
		case n.DataAtom == atom.Script || n.DataAtom == atom.Style:
			n = Skip(n, root)
			continue
		case n.Type == html.TextNode && strings.TrimSpace(n.Data) != "":
			text += n.Data
		case text != "" && text[len(text)-1] != ' ' && (n.Type == html.TextNode || IsBlock(n)):
			text += " "
		}
		n = Next(n, root)
	}
	return Tidy(text, limit)
}

// Tidy makes text one line of at most limit bytes, with single spaces and no control characters.
func Tidy(text string, limit int) string {
	if len(text) <= limit && isTidy(text) {
		return text
	}
	line := make([]byte, 0, min(len(text), limit))
	gap := false
	for _, r := range text {
		switch {
		case IsGap(r):
			gap = len(line) > 0
		case IsInvisible(r):
		case gap && len(line)+1+utf8.RuneLen(r) > limit, len(line)+utf8.RuneLen(r) > limit:
			return string(line)
		case gap:
			line, gap = utf8.AppendRune(append(line, ' '), r), false
		default:
			line = utf8.AppendRune(line, r)
		}
	}
	return string(line)
}

func isTidy(text string) bool {
	last := byte(' ')
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c > '~' || c == ' ' && last == ' ' {
			return false
		}
		last = c
	}
	return last != ' '
}

// IsGap reports whether r parts words: white space or a control character.
func IsGap(r rune) bool {
	return r <= ' ' || r >= 0x7f && (r <= 0xa0 || unicode.IsSpace(r))
}

// IsInvisible reports the hints for line breaking, which would split a word in the index.
func IsInvisible(r rune) bool {
	return r == '\u00ad' || r == '\u200b' || r == '\u2060' || r == '\ufeff'
}

// Names returns an element's class and id in lower case.
func Names(n *html.Node) string {
	class, id := Attr(n, "class"), Attr(n, "id")
	if id == "" {
		return strings.ToLower(class)
	}
	return strings.ToLower(class + " " + id)
}

// ContainsAny reports whether a text holds one of the parts.
func ContainsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// Holds reports whether n is outer or lies inside it.
func Holds(outer, n *html.Node) bool {
	for n != nil && n != outer {
		n = n.Parent
	}
	return n != nil
}
