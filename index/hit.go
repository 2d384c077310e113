package index

import (
	"context"
	"fmt"
	"slices"
	"time"

	"freshet/index/internal/engine"
	"freshet/index/score"
	"freshet/internal/page"
)

// Hit is one page of a Result. Every text is plain; the marks say where the query matched.
type Hit struct {
	URL          string      `json:"url"`
	Title        string      `json:"title"`
	TitleMarks   []page.Span `json:"title_marks,omitempty"`
	Snippet      string      `json:"snippet"`
	SnippetMarks []page.Span `json:"snippet_marks,omitempty"`
	// Section is the part of the page that matches best, and that the snippet is from. It is nil for the
	// top of the page, for a part that no link can lead to, and where the page forbids quoting its title.
	Section *Section `json:"section,omitempty"`
	// MoreSections holds up to two other parts that match well, the better first.
	MoreSections []Section `json:"more_sections,omitempty"`
	// Site is the host, with its port if the URL has one: what site: takes.
	Site      string    `json:"site"`
	Lang      string    `json:"lang,omitempty"`
	Type      page.Type `json:"type"`
	Published time.Time `json:"published,omitzero"`
	Seen      time.Time `json:"seen,omitzero"`
	// Collection is empty for a page of none.
	Collection string `json:"collection,omitempty"`
	// Searchable is when the page first became so.
	Searchable time.Time `json:"searchable,omitzero"`
	Score      float64   `json:"score"`
	// Missing lists the query's words that a partial match lacks.
	Missing []string `json:"missing,omitempty"`
	// ByMeaning is set for a page that the words alone would not have found.
	ByMeaning bool `json:"by_meaning,omitempty"`
	// Pinned is set for a page that the operator has put first for this query.
	Pinned bool `json:"pinned,omitempty"`
	// MoreFromSite is set where Spread moved further hits of this site down.
	MoreFromSite bool     `json:"more_from_site,omitempty"`
	Explanation  []Factor `json:"explanation,omitempty"`
}

// Section is a part of a hit's page. Its URL is the page's with a fragment.
type Section struct {
	Title      string      `json:"title"`
	TitleMarks []page.Span `json:"title_marks,omitempty"`
	URL        string      `json:"url"`
}

// Factor is one part of a hit's score.
type Factor = score.Factor

// newHit builds every hit, on either engine. What it shows of the page comes from the page's document.Record.
func newHit(c candidate, r Request) Hit {
	hit := Hit{
		URL: c.URL, Title: c.Title, Site: c.Site(), Lang: c.Lang, Type: c.Type, Collection: c.Collection,
		Published: c.Published, Seen: c.Seen, Searchable: c.Searchable,
		Score: float64(c.Score * c.discount), MoreFromSite: c.moreFromSite, ByMeaning: c.tier == meaningMatch,
	}
	if c.tier == partialMatch {
		hit.Missing = wordsAt(r.Query, c.plan.Missing(c.Match))
	}
	if r.Explain {
		hit.Explanation = c.plan.Explain(c.Match)
	}
	if r.Explain && c.bySection > 0 {
		hit.Explanation = append(hit.Explanation, Factor{
			Name: "best section", Value: float64(c.bySection), Detail: "one section matches better than the page as a whole",
		})
	}
	if r.Explain && c.byCommand > 0 {
		hit.Explanation = append(hit.Explanation, Factor{Name: "command", Value: float64(c.byCommand), Detail: "it documents the command or its options as typed"})
	}
	if r.Explain && c.byLanguage > 0 {
		hit.Explanation = append(hit.Explanation, Factor{Name: "language", Value: float64(c.byLanguage), Detail: "it is in the reader's language"})
	}
	if r.Explain && c.byMeaning > 0 {
		hit.Explanation = append(hit.Explanation, Factor{Name: "meaning", Value: float64(c.byMeaning), Detail: fmt.Sprintf("similarity %.2f of 1", c.near.Similarity)})
	}
	if r.Explain && c.byPlace > 0 {
		hit.Explanation = append(hit.Explanation, Factor{Name: "kept in place", Value: float64(c.byPlace), Detail: "it has the exact name, or no vector yet"})
	}
	if r.Explain && c.discount < 1 {
		lowered := Factor{Name: "partial match", Value: float64(c.Score * (c.discount - 1)), Detail: "it ranks below the pages that hold every word"}
		switch c.tier {
		case looseMatch:
			lowered.Name, lowered.Detail = "loose match", "it ranks below the pages that hold the words themselves"
		case closeMatch:
			lowered.Name, lowered.Detail = "words only", "it ranks below the pages that were also ranked by meaning"
		}
		hit.Explanation = append(hit.Explanation, lowered)
	}
	return hit
}

// buildHits returns the hits of some candidates, with their snippets unless the request declines those.
func buildHits(ctx context.Context, candidates []candidate, r Request) ([]Hit, error) {
	hits := make([]Hit, len(candidates))
	for i, c := range candidates {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		hits[i] = newHit(c, r)
	}
	if r.NoSnippets {
		return hits, nil
	}
	for start := 0; start < len(candidates); {
		plan, rest, run := candidates[start].plan, hits[start:], candidates[start:]
		var matches []engine.Match
		for ; start < len(candidates) && candidates[start].plan == plan; start++ {
			matches = append(matches, candidates[start].Match)
		}
		h := newHighlighter(plan.Weighed(), r)
		err := plan.Read(ctx, matches, func(i int, text engine.Text) error { return h.highlight(&rest[i], &run[i], text) })
		if err != nil {
			return nil, err
		}
	}
	return hits, nil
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
