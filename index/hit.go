package index

import (
	"sort"

	"freshet/index/internal/part"
	"freshet/index/internal/rank"
	"freshet/index/snippet"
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
		hit.Missing = wordsAt(r.Query, plan.Missing(f.Ref))
	}
	if r.Explain {
		hit.Explanation = explanation(plan.Explain(f.Ref), f)
	}
	if r.NoSnippets {
		return hit, nil
	}
	terms, matches := plan.Evidence(f.Ref)
	err = hit.quote(v.shelves[f.Shelf].Passages(int(f.Doc)), terms, matches, doc.MaxSnippet)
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
