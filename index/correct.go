package index

import (
	"context"
	"slices"
	"strings"

	"freshet/index/internal/engine"
	"freshet/index/internal/retype"
	"freshet/index/query"
)

const (
	maxCorrected   = 4 // words of one query
	rareCompletion = 3 // pages
)

// searchOrCorrect answers for the correction of a query that has no full match, if the correction finds more.
func (index reader) searchOrCorrect(ctx context.Context, r Request) (Result, error) {
	asked, err := index.search(ctx, r)
	if err != nil || asked.Total > 0 || asked.Correction == "" {
		return asked, err
	}
	r.Query, r.NoControls = asked.Correction, true
	corrected, err := index.search(ctx, r)
	if err != nil {
		return Result{}, err
	}
	if corrected.Total == 0 && asked.Listed() > 0 {
		return asked, nil
	}
	corrected.Corrected = r.Query
	return corrected, nil
}

// correction returns a query to offer in place of one with unknown words, or "".
func (index reader) correction(ctx context.Context, r Request, plan engine.Plan, q reading, found Result) (string, error) {
	unknown, err := index.unknownWords(ctx, plan, q, found.Total > 0)
	if err != nil {
		return "", err
	}
	if len(unknown) == 0 && q.guess != "" && found.Total <= rareCompletion {
		return index.retypeLastWord(ctx, r, slices.DeleteFunc(slices.Clone(q.clauses), func(c query.Clause) bool { return len(query.Words(c.Node)) > 0 }))
	}
	corrected, err := index.replaceWords(ctx, r, q.clauses, unknown)
	// Replacing an unknown word loses no hit, so only the correction of an empty search needs to be tried.
	if corrected == "" || err != nil || found.ByWords() > 0 {
		return corrected, err
	}
	result, err := index.search(ctx, Request{Query: corrected, Filter: r.Filter, Curation: r.Curation, Prefix: r.Prefix, Limit: 1, NoSnippets: true, NoTotal: true, WordsOnly: true})
	switch {
	case len(result.Hits) > 0:
		return corrected, err
	case query.IsLimit(err):
		return "", nil
	}
	return "", err
}

// replaceWords returns a query's text with near words in place of the unknown ones, or "" if there are none.
// The near words come from the pages that meet the query's other Must and MustNot clauses.
func (index reader) replaceWords(ctx context.Context, r Request, clauses query.All, unknown []query.Word) (string, error) {
	if len(unknown) == 0 {
		return "", nil
	}
	among := slices.DeleteFunc(slices.Clone(clauses), func(c query.Clause) bool {
		return c.Occur == query.Should || slices.ContainsFunc(query.Words(c.Node), func(w query.Word) bool { return slices.Contains(unknown, w) })
	})
	var corrected strings.Builder
	var layout retype.Switch
	done := 0
	for _, word := range unknown[:min(len(unknown), maxCorrected)] {
		if word.Span.Start < done {
			continue
		}
		g, err := index.correctWord(ctx, r, word, among)
		if err != nil {
			return "", err
		}
		if g.text != "" && g.span.Start >= done {
			corrected.WriteString(r.Query[done:g.span.Start] + g.text)
			done = g.span.End
		}
		if g.layout != nil {
			layout = g.layout
		}
	}
	if done == 0 {
		return "", nil
	}
	return switchStopWords(corrected.String()+r.Query[done:], layout), nil
}
