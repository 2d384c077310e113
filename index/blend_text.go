package index

import (
	"strings"

	"freshet/index/query"
)

// meaningText returns the query without its operators and exclusions, or "" if meaning has no say in the request.
func (f *finder) meaningText() string {
	if f.r.WordsOnly || f.r.Sort != ByRelevance || f.r.command != nil {
		return ""
	}
	clauses, _ := query.Parse(f.r.Query) // it has been parsed before
	var text strings.Builder
	plain, end := false, 0
	for _, c := range clauses {
		words := query.Words(c.Node)
		if c.Occur == query.MustNot || len(words) == 0 {
			end = max(end, c.Span.End)
			continue
		}
		plain = plain || c.Occur == query.Should
		if last := words[len(words)-1].Span.End; last > end {
			start := max(end, words[0].Span.Start)
			if between := f.r.Query[end:start]; text.Len() > 0 && between != "" {
				text.WriteString(joint(between))
			}
			text.WriteString(f.r.Query[start:last])
			end = last
		}
	}
	if !plain {
		return ""
	}
	return text.String()
}

// joint keeps the punctuation between two words, as in "don't" or "os.path", unless it is the query language's.
func joint(between string) string {
	if strings.ContainsAny(between, `+"():*`) || strings.TrimSpace(between) == "" {
		return " "
	}
	return between
}
