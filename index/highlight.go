package index

import (
	"sort"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/snippet"
)

// highlight marks the hit's title, and gives it a snippet if its page may be quoted.
func (hit *Hit) highlight(h engine.Highlights) error {
	hit.TitleMarks = h.Terms.Mark(hit.Title)
	passage, matches, ok := bestPassage(h.Passages, h.Matches)
	if !ok {
		return nil
	}
	text, err := passage.Text()
	if err != nil {
		return err
	}
	position := passage.Position
	// Skip a first line that only repeats the title, which may have the site's name after it.
	if line, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(hit.Title, line) && strings.TrimSpace(rest) != "" {
		text, position = rest, position+len(analysis.Forms(line))
		matches = matchesFrom(matches, position)
	}
	limit := snippet.Length
	if h.MaxSnippet > 0 {
		limit = min(limit, h.MaxSnippet)
	}
	hit.Snippet, hit.SnippetMarks = h.Terms.Cut(text, matches, position, limit)
	return nil
}

// bestPassage returns the quotable passage that shows most of the query, with its matches.
// The description wins a tie, and then the earliest.
func bestPassage(passages []document.Passage, matches []snippet.Match) (best document.Passage, inBest []snippet.Match, ok bool) {
	var most float32
	for i, passage := range passages {
		matches = matchesFrom(matches, passage.Position)
		inside := matches
		if i+1 < len(passages) {
			inside = matches[:len(matches)-len(matchesFrom(matches, passages[i+1].Position))]
		}
		if _, weight := snippet.Densest(inside); !passage.Unquotable && (!ok || weight > most || weight == most && passage.Description) {
			best, inBest, most, ok = passage, inside, weight, true
		}
	}
	return best, inBest, ok
}

func matchesFrom(matches []snippet.Match, position int) []snippet.Match {
	return matches[sort.Search(len(matches), func(i int) bool { return matches[i].Position >= position }):]
}
