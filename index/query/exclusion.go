package query

import (
	"strings"

	"freshet/internal/page"
)

// Exclusion is a word or phrase that a query leaves out with a minus.
type Exclusion struct {
	// Span is the whole of it in the query, with the minus.
	Span page.Span
	// Bare says that it has no quotes, so it may be an option of a pasted command.
	Bare bool
}

// Exclusions returns a query's excluded words and phrases, but not its excluded filters and groups.
func Exclusions(text string) (all []Exclusion) {
	if !strings.Contains(text, "-") {
		return nil
	}
	for _, it := range lex(text) {
		if it.occur == MustNot && it.operator == "" && (it.kind == bare || it.kind == quoted) && it.value.End > it.value.Start {
			all = append(all, Exclusion{page.Span{Start: it.span.Start - 1, End: it.span.End}, it.kind == bare})
		}
	}
	return all
}

// Text returns what is left out, without the minus and the quotes.
func (e Exclusion) Text(query string) string {
	return strings.Trim(query[e.Span.Start+1:e.Span.End], quotes)
}

// AsWord returns the query with a space for the minus, so that every other part keeps its place.
func (e Exclusion) AsWord(query string) string {
	return query[:e.Span.Start] + " " + query[e.Span.Start+1:]
}

// Without returns the query without the exclusion.
func (e Exclusion) Without(query string) string { return query[:e.Span.Start] + query[e.Span.End:] }

// WithoutFilters returns a query with spaces in place of its filters.
func WithoutFilters(text string) string {
	rest := []byte(text)
	for _, it := range lex(text) {
		if it.isFilter() {
			start := it.span.Start
			if it.occur != Should {
				start--
			}
			copy(rest[start:], strings.Repeat(" ", it.span.End-start))
		}
	}
	return string(rest)
}
