package query

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"freshet/internal/page"
)

type itemKind uint8

const (
	bare itemKind = iota
	quoted
	opening
	closing
)

// item is a run of text, a quotation or a parenthesis, with the sign and the operator before it.
type item struct {
	kind     itemKind
	occur    Occur
	operator string
	span     page.Span // the whole item, without its sign
	value    page.Span // without operator and quotes
}

func (it item) isFilter() bool { return it.operator != "" && it.operator != string(inTitle) }

func isKeyword(text string) bool { return text == "OR" || text == "AND" }

// Phones and word processors turn the straight quote into the others.
const quotes = "\"“”„«»＂"

// lex splits a query into items. Parentheses and quotes without a partner are left out.
func lex(text string) []item {
	var items []item
	var open []int // the items that no parenthesis has closed yet
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if unicode.IsSpace(r) || r == ')' && len(open) == 0 {
			i += size
			continue
		}
		next := itemAt(text, i)
		switch next.kind {
		case opening:
			open = append(open, len(items))
		case closing:
			open = open[:len(open)-1]
		}
		items = append(items, next)
		i = next.span.End
	}
	for _, i := range open {
		items[i].kind = bare // an unclosed parenthesis becomes an item without words
	}
	return items
}

func itemAt(text string, i int) item {
	var it item
	if it.occur = signAt(text, i); it.occur != Should {
		i++
	}
	it.span.Start = i
	if name, ok := operatorAt(text[i:]); ok {
		it.operator = name
		i += len(name) + 1
	}
	r, size := utf8.DecodeRuneInString(text[i:])
	i += size
	switch {
	case r == '(':
		it.kind = opening
	case r == ')':
		it.kind = closing
	case strings.ContainsRune(quotes, r):
		if length := strings.IndexAny(text[i:], quotes); length >= 0 {
			it.kind, it.value = quoted, page.Span{Start: i, End: i + length}
			_, size = utf8.DecodeRuneInString(text[i+length:])
			i += length + size
		}
	default:
		it.value = page.Span{Start: i - size, End: bareEnd(text, i, it.operator != "")}
		i = it.value.End
	}
	it.span.End = i
	return it
}

// signAt reads a + or - that stands directly before what it applies to. Those of --force, -m, -> and f(x)-1 are text.
func signAt(text string, i int) Occur {
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i+1:])
	starts := i == 0 || unicode.IsSpace(before) || before == '('
	applies := unicode.IsLetter(after) || unicode.IsDigit(after) || strings.ContainsRune(quotes+"(_.", after)
	switch {
	case starts && applies && text[i] == '+':
		return Must
	case starts && applies && text[i] == '-' && !shortOption.MatchString(text[i:]):
		return MustNot
	}
	return Should
}

// shortOption matches an option of one letter. Pasted commands are full of them, and hardly anyone means to exclude a letter.
var shortOption = regexp.MustCompile(`^-[[:alnum:]]($|[\s)=])`)

func operatorAt(text string) (name string, ok bool) {
	for _, operator := range []Operator{inTitle, Site, InURL, Link, Lang, FileType, After, Before, Collection} {
		if n := len(operator); len(text) > n+1 && text[n] == ':' && strings.EqualFold(text[:n], string(operator)) {
			next, _ := utf8.DecodeRuneInString(text[n+1:])
			return string(operator), !unicode.IsSpace(next) && next != ')' && (next != '(' || operator == inTitle)
		}
	}
	return "", false
}

// bareEnd finds the end of a run of text. An operator's value may hold pairs of parentheses, as URLs do.
func bareEnd(text string, i int, isValue bool) int {
	depth := 0
	for length, r := range text[i:] {
		switch {
		case r == '(' && isValue:
			depth++
		case r == ')' && depth > 0:
			depth--
		case r == '(' || r == ')' || unicode.IsSpace(r) || strings.ContainsRune(quotes, r):
			return i + length
		}
	}
	return len(text)
}
