package feed

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding/charmap"
)

// plainText returns the words of some HTML on one line, up to limit characters.
func plainText(markup string, limit int) string {
	var out strings.Builder
	hidden := false
	for z := html.NewTokenizer(strings.NewReader(markup)); out.Len() < 16*limit; {
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			return oneLine(out.String(), limit)
		case html.TextToken:
			if !hidden {
				out.Write(z.Text())
			}
		default:
			name, _ := z.TagName()
			tag := atom.Lookup(name)
			hidden = kind == html.StartTagToken && (tag == atom.Script || tag == atom.Style)
			if breaksWords(tag) {
				out.WriteByte(' ')
			}
		}
	}
	return oneLine(out.String(), limit)
}

func breaksWords(tag atom.Atom) bool {
	switch tag {
	case atom.P, atom.Br, atom.Hr, atom.Div, atom.Li, atom.Dt, atom.Dd, atom.Td, atom.Th, atom.Pre, atom.Blockquote,
		atom.Figcaption, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return true
	}
	return false
}

func oneLine(text string, limit int) string {
	text = strings.Join(strings.Fields(strings.Map(printable, text)), " ")
	for i := range text {
		if limit--; limit < 0 {
			return strings.TrimSpace(text[:i])
		}
	}
	return text
}

// printable reads C1 controls as browsers do: they are windows-1252 that was taken for Latin-1.
func printable(r rune) rune {
	switch {
	case !unicode.IsControl(r):
		return r
	case r >= 0x80 && charmap.Windows1252.DecodeByte(byte(r)) != unicode.ReplacementChar:
		return charmap.Windows1252.DecodeByte(byte(r))
	}
	return ' '
}

var (
	endTag = lazyRegexp(`</[a-zA-Z][a-zA-Z0-9]*>|<br ?/?>`)
	entity = lazyRegexp(`&#?\w+;`)
)

// rssTitleHTML settles what RSS leaves open, whether a title is text or HTML:
// "<b>New</b>" and "AT&amp;T" are HTML, but "The <video> element" is text.
func rssTitleHTML(title string) string {
	if endTag().MatchString(title) {
		return title
	}
	return html.EscapeString(entity().ReplaceAllStringFunc(title, html.UnescapeString))
}
