package index

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"freshet/index/query"
)

const (
	maxCorrected = 4 // words of one query
	// Words of these lengths, in characters, may be one edit or two from what was meant.
	minForOneEdit, minForTwoEdits, maxCorrectable = 3, 7, 30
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

// correction returns a query to offer in place of one with unknown words, or "". empty says that the query has no hit.
func (index reader) correction(ctx context.Context, r Request, clauses query.All, unknown []query.Word, empty bool) (string, error) {
	corrected, err := index.replaceWords(ctx, r.Query, clauses, unknown)
	// Replacing an unknown word loses no hit, so only the correction of an empty search needs to be tried.
	if corrected == "" || err != nil || !empty {
		return corrected, err
	}
	result, err := index.search(ctx, Request{Query: corrected, Filter: r.Filter, Prefix: r.Prefix, Limit: 1, NoSnippets: true, NoTotal: true})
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
func (index reader) replaceWords(ctx context.Context, text string, clauses query.All, unknown []query.Word) (string, error) {
	if len(unknown) == 0 {
		return "", nil
	}
	among := slices.DeleteFunc(slices.Clone(clauses), func(c query.Clause) bool {
		return c.Occur == query.Should || slices.ContainsFunc(query.Words(c.Node), func(w query.Word) bool { return slices.Contains(unknown, w) })
	})
	var corrected strings.Builder
	done := 0
	for _, word := range unknown[:min(len(unknown), maxCorrected)] {
		nearest, err := index.nearestWord(ctx, word.Form, among)
		if err != nil {
			return "", err
		}
		if nearest != "" && word.Span.Start >= done {
			corrected.WriteString(text[done:word.Span.Start] + nearest)
			done = word.Span.End
		}
	}
	if done == 0 {
		return "", nil
	}
	return corrected.String() + text[done:], nil
}

// nearestWord returns the commonest of the words that are the fewest edits from a form, or "".
func (index reader) nearestWord(ctx context.Context, form string, among query.All) (string, error) {
	length := utf8.RuneCountInString(form)
	if length > maxCorrectable || !strings.ContainsFunc(form, unicode.IsLetter) {
		return "", nil
	}
	for i, minLength := range []int{minForOneEdit, minForTwoEdits} {
		if length < minLength {
			break
		}
		if word, err := index.Nearest(ctx, form, i+1, among); word != "" || err != nil {
			return word, err
		}
	}
	return "", nil
}
