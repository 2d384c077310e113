package index

import (
	"strings"

	"freshet/index/query"
)

// meaningText returns what the model is to read, or "" if meaning has no say in the request. A last word
// that no page has is completed for the words' sake. But if the model knows it, it may well be meant as it stands.
func (f *finder) meaningText() string {
	if f.r.WordsOnly || f.r.Sort != ByRelevance || f.r.command != nil {
		return ""
	}
	if f.typed != f.r.Query {
		if text := plainText(f.typed); f.index.meaning.knows(text[strings.LastIndexByte(text, ' ')+1:]) {
			return text
		}
	}
	return plainText(f.r.Query)
}

// plainText returns a query without its operators and exclusions, or "" if it has no plain word.
func plainText(typed string) string {
	clauses, _ := query.Parse(typed) // it has been parsed before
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
			if between := typed[end:start]; text.Len() > 0 && between != "" {
				text.WriteString(joint(between))
			}
			text.WriteString(typed[start:last])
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
