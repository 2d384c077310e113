package query

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"freshet/index/analysis"
)

const (
	// A query of more words than maxLoose is a pasted text, which matches only closely.
	maxLoose = 48
	// In a query of more words than maxRespelled, none is joined or split.
	maxRespelled = 12
	// maxSplit is the length in characters of the longest word that is tried with a space at each place.
	maxSplit = 24
)

// Loosen returns a query that matches all that q does, and also the pages that have its words in other ways: as Loose
// words, joined, or split. Those are substitutes, which the caller may thin out with KeepRespellings.
// Words that are quoted, excluded or a prefix stay as they are.
func Loosen(q All) All {
	words := len(MainWords(q))
	if words > maxLoose {
		return q
	}
	return loosener{respell: words <= maxRespelled}.all(q)
}

// MayLoosen is false only if Loosen would change nothing.
func MayLoosen(q All) bool {
	hasPlain := slices.ContainsFunc(Words(q), func(w Word) bool { return !w.Prefix && (!w.Quoted || !w.Exact) })
	return hasPlain && len(MainWords(q)) <= maxLoose
}

// LoosenSentence is Loosen for the partial matches of a sentence, without respellings and identifiers. Where one word is
// enough to list a page, they add more noise than matches. ok is false for any query that Loosen serves as well.
func LoosenSentence(q All) (_ All, ok bool) {
	if words := len(MainWords(q)); words <= minProse || words > maxRespelled || !MayLoosen(q) {
		return nil, false
	}
	return loosener{}.all(q), true
}

type loosener struct{ respell bool }

func (l loosener) all(q All) All {
	q = slices.Clone(q)
	if l.respell {
		respell(q)
	}
	for i := range q {
		if q[i].Occur != MustNot {
			q[i].Node = l.node(q[i].Node)
		}
	}
	return q
}

func (l loosener) node(node Node) Node {
	switch n := node.(type) {
	case Word:
		n.Loose = !n.Exact && !n.Prefix
		n.InSentence = n.Loose && !l.respell
		return n
	case All:
		return l.all(n)
	case Any:
		_, isOr := Likeliest(n).(Any) // or else it holds the endings of an unfinished word
		choices := slices.Clone(n)
		for i, choice := range choices {
			if isOr && l.respell && typedWords(Clause{Node: AsTyped(choice)}) != nil { // only a clause has substitutes
				choice = All{{Node: choice, Occur: Must}}
			}
			choices[i] = l.node(choice)
		}
		return choices
	}
	return node
}

// respell gives clauses their words split and joined as substitutes.
func respell(q All) {
	words := make([][]Word, len(q))
	for i, c := range q {
		c.Node = AsTyped(c.Node)
		if words[i] = typedWords(c); len(words[i]) > 0 && analysis.IsUnspaced(words[i][0].Form) {
			words[i] = nil
		}
	}
	add := func(clauses All, node Node) {
		for i := range clauses {
			clauses[i].Substitutes = slices.Insert(slices.Clip(clauses[i].Substitutes), 0, Substitute{Node: node, In: analysis.AllLanguages})
		}
	}
	for start := range q {
		if len(words[start]) == 1 {
			for _, pieces := range splits(words[start][0]) {
				add(q[start:start+1], respelled(words[start][0], pieces))
			}
		}
		var run []Word
		for end := start; end < len(q) && words[end] != nil; end++ {
			run = append(run, words[end]...)
			isWhole := (start == 0 || words[start-1] == nil) && (end+1 == len(q) || words[end+1] == nil)
			if joined, ok := join(run); ok && (end <= start+1 || isWhole) {
				add(q[start:end+1], respelled(run[0], []string{joined}))
			}
		}
	}
}

// respelled returns the word or phrase that some spellings make in place of a typed word.
func respelled(typed Word, spellings []string) Node {
	words := make([]Word, len(spellings))
	for i, spelling := range spellings {
		words[i] = Word{
			Form: analysis.Fold(spelling), Spelling: spelling, Span: typed.Span, Position: typed.Position + i, InTitle: typed.InTitle,
			Alternative: true, Synonym: true, Respelled: true, Loose: len(spellings) == 1,
		}
	}
	return phraseOf(words, len(words) > 1)
}

// join returns some words as one, unless that would make another number of them: 1,000 is 1000, but 3.14 is not 314.
func join(words []Word) (spelling string, ok bool) {
	const longNumber = 7 // such as a telephone's, which may be grouped in any way
	thousands := true
	for i, w := range words {
		if i > 0 && (w.InTitle != words[0].InTitle || analysis.IsUnspaced(w.Form)) {
			return "", false
		}
		if i > 0 && isDigit(spelling[len(spelling)-1]) && isDigit(w.Form[0]) && len(w.Form) != 3 {
			thousands = false
		}
		spelling += w.Spelling
	}
	return spelling, len(words) > 1 && (thousands || isNumber(spelling) && len(spelling) >= longNumber)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isNumber(form string) bool { return strings.Trim(form, "0123456789") == "" }

// splits returns the ways in which a page may write a word with spaces or punctuation in it.
func splits(w Word) (all [][]string) {
	length := utf8.RuneCountInString(w.Spelling)
	switch {
	case length > 2*maxSplit || strings.ContainsAny(w.Form, "+#"):
		return nil
	case isNumber(w.Form):
		return inThousands(w.Form)
	case length >= 3 && length <= 5 && !strings.ContainsFunc(w.Written, func(r rune) bool { return !unicode.IsUpper(r) }):
		all = append(all, strings.Split(w.Spelling, "")) // U.S.A.
	}
	if pieces := analysis.Humps(w.Written).Cut(w.Form); len(pieces) > 1 {
		all = append(all, pieces)
	}
	if length > maxSplit || w.StopWordIn().Has(analysis.English) {
		return all
	}
	for i, r := range w.Spelling {
		before, after := w.Spelling[:i], w.Spelling[i:]
		left := utf8.RuneCountInString(before)
		switch {
		case left == 0 || unicode.IsMark(r) || isDigit(before[i-1]) && isDigit(after[0]):
		case slices.ContainsFunc(all, func(pieces []string) bool { return len(pieces) == 2 && pieces[0] == analysis.Fold(before) }):
		case length >= 4 && length-left >= 2, strings.HasSuffix(before, "n") && after == "t" && left >= 3: // e-mail, don't
			all = append(all, []string{before, after})
		}
	}
	return all
}

// inThousands returns a number in groups of three digits, if it has several.
func inThousands(number string) [][]string {
	var groups []string
	for end := len(number); end > 0; end -= 3 {
		groups = slices.Insert(groups, 0, number[max(0, end-3):end])
	}
	if len(groups) < 2 {
		return nil
	}
	return [][]string{groups}
}

// IsRespelling reports whether Loosen made a substitute.
func (s Substitute) IsRespelling() bool {
	words := Words(s.Node)
	return len(words) > 0 && words[0].Respelled
}

// KeepRespellings drops, in place, those of a loosened query's respellings that keep refuses. Keep gets each as if it had been typed.
func KeepRespellings(node Node, keep func(Node) bool) {
	switch n := node.(type) {
	case Any:
		for _, choice := range n {
			KeepRespellings(choice, keep)
		}
	case All:
		for i := range n {
			if slices.ContainsFunc(n[i].Substitutes, Substitute.IsRespelling) {
				n[i].Substitutes = slices.DeleteFunc(n[i].Substitutes, func(s Substitute) bool { return s.IsRespelling() && !keep(asOwn(s.Node)) })
			}
			KeepRespellings(n[i].Node, keep)
		}
	}
}

func asOwn(respelling Node) Node {
	words := slices.Clone(Words(respelling))
	for i := range words {
		words[i].Alternative, words[i].Synonym = false, false
	}
	return phraseOf(words, words[0].Exact)
}
