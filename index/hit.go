package index

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"freshet/index/internal/analysis"
	"freshet/index/internal/part"
	"freshet/index/internal/rank"
	"freshet/index/internal/snippet"
)

// hit dresses a found page with what the request asks to see of it.
func (v *view) hit(plan *rank.Plan, f found, r Request) (hit Hit, err error) {
	doc := v.doc(f.Ref)
	hit = Hit{
		URL: doc.URL, Title: doc.Title, Site: siteOf(doc), Lang: doc.Lang, Type: doc.Type,
		Published: doc.Published, Seen: doc.Seen, Searchable: doc.Searchable,
		Score: float64(f.Score * f.discount), MoreFromSite: f.moreFromSite,
	}
	if f.partial {
		for _, span := range plan.Missing(f.Ref) {
			if word := r.Query[span.Start:span.End]; !slices.Contains(hit.Missing, word) {
				hit.Missing = append(hit.Missing, word)
			}
		}
	}
	if r.Explain {
		hit.Explanation = explain(plan, f)
	}
	if r.NoSnippets {
		return hit, nil
	}
	terms, matches := plan.Evidence(f.Ref)
	hit.TitleMarks = terms.Mark(hit.Title)
	passage, matches, ok := bestPassage(v.shelves[f.Shelf].Passages(int(f.Doc)), matches)
	if !ok {
		return hit, nil
	}
	text, err := passage.Text()
	position := passage.Position
	// The title stands above the snippet already, perhaps with the site's name after it.
	if line, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(doc.Title, line) && strings.TrimSpace(rest) != "" {
		text, position = rest, position+len(analysis.Forms(line))
		matches = matchesFrom(matches, position)
	}
	limit := snippet.Length
	if doc.MaxSnippet > 0 {
		limit = min(limit, doc.MaxSnippet)
	}
	hit.Snippet, hit.SnippetMarks = terms.Cut(text, matches, position, limit)
	return hit, err
}

// bestPassage returns the quotable passage that shows most of the query, with its matches.
// The description wins a tie, and then the earliest.
func bestPassage(passages []part.Passage, matches []snippet.Match) (best part.Passage, inBest []snippet.Match, ok bool) {
	var most float32
	for i, passage := range passages {
		matches = matchesFrom(matches, passage.Position)
		inside := matches
		if i+1 < len(passages) {
			inside = matches[:len(matches)-len(matchesFrom(matches, passages[i+1].Position))]
		}
		if _, worth := snippet.Densest(inside); !passage.Unquotable && (!ok || worth > most || worth == most && passage.Description) {
			best, inBest, most, ok = passage, inside, worth, true
		}
	}
	return best, inBest, ok
}

func matchesFrom(matches []snippet.Match, position int) []snippet.Match {
	return matches[sort.Search(len(matches), func(i int) bool { return matches[i].Position >= position }):]
}

func explain(plan *rank.Plan, f found) []Factor {
	var factors []Factor
	for _, p := range plan.Explain(f.Ref) {
		factors = append(factors, Factor{p.Name, float64(p.Value), p.Detail})
	}
	slices.SortStableFunc(factors, func(a, b Factor) int { return cmp.Compare(b.Value, a.Value) })
	if f.discount < 1 {
		factors = append(factors, Factor{"partial match", float64(f.Score * (f.discount - 1)), "it ranks below the pages that hold every word"})
	}
	return factors
}
