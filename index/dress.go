package index

import (
	"cmp"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/part"
	"freshet/index/internal/rank"
	"freshet/index/snippet"
	"freshet/internal/page"
)

// Both engines finish a hit with these.

// quote marks the hit's title, and gives it a snippet of at most maxSnippet characters, unless that is zero.
func (hit *Hit) quote(passages []part.Passage, terms snippet.Terms, matches []snippet.Match, maxSnippet int) error {
	hit.TitleMarks = terms.Mark(hit.Title)
	passage, matches, ok := bestPassage(passages, matches)
	if !ok {
		return nil
	}
	text, err := passage.Text()
	position := passage.Position
	// The title stands above the snippet already, perhaps with the site's name after it.
	if line, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(hit.Title, line) && strings.TrimSpace(rest) != "" {
		text, position = rest, position+len(analysis.Forms(line))
		matches = matchesFrom(matches, position)
	}
	limit := snippet.Length
	if maxSnippet > 0 {
		limit = min(limit, maxSnippet)
	}
	hit.Snippet, hit.SnippetMarks = terms.Cut(text, matches, position, limit)
	return err
}

// wordsAt returns the different texts that stand at some places of a query.
func wordsAt(query string, spans []page.Span) (words []string) {
	for _, span := range spans {
		if word := query[span.Start:span.End]; !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// explanation puts the largest part of a score first.
func explanation(parts []rank.Factor, f found) (factors []Factor) {
	for _, p := range parts {
		factors = append(factors, Factor{p.Name, float64(p.Value), p.Detail})
	}
	slices.SortStableFunc(factors, func(a, b Factor) int { return cmp.Compare(b.Value, a.Value) })
	if f.discount < 1 {
		factors = append(factors, Factor{"partial match", float64(f.Score * (f.discount - 1)), "it ranks below the pages that hold every word"})
	}
	return factors
}
