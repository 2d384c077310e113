package query

import "strings"

// ParseFilter reads operators that narrow a query, such as those of a search form. It refuses any word.
func ParseFilter(text string) (All, error) {
	filter, err := Parse(text)
	for _, clause := range filter {
		if len(Words(clause.Node)) > 0 {
			return nil, Limit("limit.filter_value")
		}
	}
	return filter, err
}

// Narrow returns one query that matches what text matches under a filter.
func Narrow(text, filter string) (string, error) {
	if _, err := ParseFilter(filter); err != nil {
		return "", err
	}
	q, err := Parse(text)
	if err != nil {
		return "", err
	}
	// A leading OR or AND is an ordinary word. Put it in lower case, or it would join the filter to the query.
	if words := Words(q); filter != "" && len(words) > 0 {
		if first := words[0].Span; isKeyword(text[first.Start:first.End]) {
			text = text[:first.Start] + strings.ToLower(text[first.Start:first.End]) + text[first.End:]
		}
	}
	return strings.TrimSpace(filter + " " + text), nil
}

// ReadAsWords returns the parts of a query that look like filters, but have a value that their operator cannot take.
func ReadAsWords(text string) (parts []string) {
	for _, it := range lex(text) {
		if !it.isFilter() {
			continue
		}
		if _, ok := newFilter(Operator(it.operator), text[it.value.Start:it.value.End]); !ok {
			parts = append(parts, text[it.span.Start:it.span.End])
		}
	}
	return parts
}
