package query

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"freshet/index/analysis"
	"freshet/internal/page"
)

const inTitle Operator = "intitle"

// Parse reads a query. Its only error is a *LimitError. A text without words or filters gives an empty All.
func Parse(text string) (All, error) {
	if utf8.RuneCountInString(text) > MaxLength {
		return nil, Limit("limit.length", "limit", strconv.Itoa(MaxLength))
	}
	p := parser{text: text, items: lex(text), forms: map[string]bool{}}
	all := p.all(0, false)
	switch {
	case p.deepest > MaxNesting:
		return nil, Limit("limit.nesting", "limit", strconv.Itoa(MaxNesting))
	case len(p.forms) > MaxTerms:
		return nil, Limit("limit.words", "limit", strconv.Itoa(MaxTerms))
	case p.filters > MaxFilters:
		return nil, Limit("limit.filters", "limit", strconv.Itoa(MaxFilters))
	case p.badDate:
		return nil, Limit("limit.date")
	}
	relaxProse(all)
	return all, nil
}

// minProse is the number of plain words from which a query reads as a sentence.
const minProse = 4

// relaxProse turns the quoted phrases of a sentence into Should clauses that match any inflection.
// In a sentence, quotes mark a name or a term, and the best answer may word it differently.
func relaxProse(all All) {
	plain := 0
	for _, clause := range all {
		if clause.Occur == Should {
			plain++
		}
	}
	for i, clause := range all {
		if clause.fromQuotes && plain >= minProse {
			all[i].Node, all[i].Occur = phraseOf(Words(clause.Node), false), Should
		}
	}
}

type parser struct {
	text     string
	items    []item
	position int // of the next word

	forms            map[string]bool
	filters, deepest int
	badDate          bool
}

// all reads clauses up to the end or a closing parenthesis. OR binds its two neighbours only.
func (p *parser) all(depth int, titleOnly bool) All {
	p.deepest = max(p.deepest, depth)
	var operands []All
	joining := false
	for len(p.items) > 0 {
		it := p.items[0]
		p.items = p.items[1:]
		if it.kind == closing {
			break
		}
		between := len(operands) > 0 && !joining && len(p.items) > 0 && p.items[0].kind != closing
		if keyword := p.slice(it.span); between && it.occur == Should && isKeyword(keyword) {
			joining = keyword == "OR"
			continue
		}
		switch operand := p.operand(it, depth, titleOnly || it.operator == string(inTitle)); {
		case len(operand) == 0:
		case joining:
			operands[len(operands)-1] = joinOr(operands[len(operands)-1], operand)
			joining = false
		default:
			operands = append(operands, operand)
		}
	}
	var all All
	for _, operand := range operands {
		all = append(all, operand...)
	}
	return all
}

// operand reads one item. Plain words and plain parentheses give several clauses, so that
// a partial match may lack any one of them.
func (p *parser) operand(it item, depth int, titleOnly bool) All {
	var all All
	switch {
	case it.kind == opening:
		all = p.all(depth+1, titleOnly)
	case it.isFilter():
		if filter, ok := newFilter(Operator(it.operator), p.slice(it.value)); ok {
			p.filters++
			all = All{{Node: filter, Occur: Must, Span: it.span}}
		} else {
			p.badDate = p.badDate || meantAsDate(Operator(it.operator), p.slice(it.value))
			all = p.unquoted(it.span, titleOnly)
		}
	case it.kind == quoted:
		if words := p.words(it.value, titleOnly); len(words) > 0 {
			for i := range words {
				words[i].Quoted = true
			}
			all = All{{Node: phraseOf(words, true), Occur: Must, Span: it.span, fromQuotes: true}}
		}
	default:
		all = p.unquoted(it.value, titleOnly)
		if address, ok := pastedURL(p.slice(it.value)); ok && len(all) > 0 && !titleOnly {
			all = All{{Node: Any{nodeOf(all), address}, Span: it.span}}
		}
	}
	if it.operator == string(inTitle) && it.occur == Should {
		it.occur = Must
	}
	if it.occur == Should || len(all) == 0 {
		return all
	}
	return All{{Node: nodeOf(all), Occur: it.occur, Span: spanOf(all)}}
}

// unquoted reads text outside quotes. Words that are joined as in os.path or mod_rewrite must stand together.
func (p *parser) unquoted(span page.Span, titleOnly bool) All {
	var all All
	for words := p.words(span, titleOnly); len(words) > 0; {
		n := 1
		for n < len(words) && joins(p.text, words[n-1], words[n]) {
			n++
		}
		if last := &words[n-1]; n == len(words) && p.text[last.Span.End:span.End] == "*" {
			last.Prefix = true
			if n > 1 { // os.pa* is os with pa*
				n--
			}
		}
		clause := Clause{Node: words[0], Span: page.Span{Start: words[0].Span.Start, End: words[n-1].Span.End}}
		if n > 1 {
			clause.Node = phraseOf(words[:n], true)
		}
		all, words = append(all, clause), words[n:]
	}
	return all
}

func joins(text string, a, b Word) bool {
	if a.Span.End >= b.Span.Start {
		return false
	}
	between := text[a.Span.End:b.Span.Start]
	return between == "." || between == "::" || between == "@" || strings.Trim(between, "._") == "" && strings.Contains(between, "_")
}

// words returns the words of a part of the query. Text without spaces is read as overlapping pairs of characters.
func (p *parser) words(span page.Span, titleOnly bool) []Word {
	var words []Word
	var last analysis.Token
	text, first := p.slice(span), p.position
	for token := range analysis.Tokens(text) {
		p.position = first + token.Position + 1
		paired := last.Kind == analysis.Bigram
		if token.Kind == analysis.Bigram && len(words) > 0 && words[len(words)-1].Span.Start == span.Start+token.Start {
			words = words[:len(words)-1] // the first character of a run
		}
		if last = token; paired {
			continue
		}
		typed := text[token.Start:token.End]
		words = append(words, Word{
			Form: analysis.Fold(typed), Spelling: analysis.Spelling(typed), Written: typed, InTitle: titleOnly,
			Span: page.Span{Start: span.Start + token.Start, End: span.Start + token.End}, Position: first + token.Position,
		})
	}
	for _, word := range words {
		p.forms[word.Form] = true
	}
	return words
}

func (p *parser) slice(span page.Span) string { return p.text[span.Start:span.End] }

func phraseOf(words []Word, exact bool) Node {
	for i := range words {
		words[i].Exact = exact
	}
	if len(words) == 1 {
		return words[0]
	}
	return Phrase{Words: words, InTitle: words[0].InTitle}
}

// joinOr joins two operands of OR. The result is a Should unless neither operand is.
func joinOr(a, b All) All {
	choices, ok := nodeOf(a).(Any)
	if !ok {
		choices = Any{nodeOf(a)}
	}
	clause := Clause{Node: append(choices, nodeOf(b)), Span: page.Span{Start: spanOf(a).Start, End: spanOf(b).End}}
	if a[0].Occur != Should && b[0].Occur != Should {
		clause.Occur = Must
	}
	return All{clause}
}

func nodeOf(all All) Node {
	if len(all) == 1 && all[0].Occur != MustNot {
		return all[0].Node
	}
	return all
}

func spanOf(all All) page.Span {
	return page.Span{Start: all[0].Span.Start, End: all[len(all)-1].Span.End}
}
