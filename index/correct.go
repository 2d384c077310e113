package index

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/bits-and-blooms/bitset"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum/levenshtein"

	"freshet/index/internal/part"
	"freshet/index/internal/rank"
	"freshet/index/query"
)

const (
	maxCorrected = 4 // words of one query
	// Words of these lengths, in characters, may be one edit or two from what was meant.
	minForOneEdit, minForTwoEdits, maxCorrectable = 3, 7, 30
	// maxScanned bounds the words that one correction or completion chooses from, in each part.
	maxScanned = 3000
)

// automata builds the automata of one edit and of two. A swap of neighbouring letters is one edit.
var automata = [...]func() (*levenshtein.LevenshteinAutomatonBuilder, error){automatonBuilder(1), automatonBuilder(2)}

func automatonBuilder(edits uint8) func() (*levenshtein.LevenshteinAutomatonBuilder, error) {
	return sync.OnceValues(func() (*levenshtein.LevenshteinAutomatonBuilder, error) {
		return levenshtein.NewLevenshteinAutomatonBuilder(edits, true)
	})
}

// speller is what corrections need of an engine.
type speller interface {
	// near returns the commonest word that is at most so many edits from a form, in the pages that meet some clauses, or "".
	near(ctx context.Context, form string, edits int, among query.All) (string, error)
	search(ctx context.Context, r Request) (Result, error)
}

// correct returns the text of q with its unknown words replaced by near ones, or "".
// They come from the pages that meet the filters and whatever else q insists on.
func correct(ctx context.Context, from speller, text string, q query.All, unknown []query.Word) (string, error) {
	if len(unknown) == 0 {
		return "", nil
	}
	among := slices.DeleteFunc(slices.Clone(q), func(c query.Clause) bool {
		return c.Need == query.Wanted || slices.ContainsFunc(query.Words(c.Node), func(w query.Word) bool { return slices.Contains(unknown, w) })
	})
	var corrected strings.Builder
	done := 0
	for _, word := range unknown[:min(len(unknown), maxCorrected)] {
		nearest, err := nearest(ctx, from, word.Form, among)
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

// finds reports whether a query has a hit under a filter. One that is past a limit has none.
func finds(ctx context.Context, from speller, text, filter string) (bool, error) {
	result, err := from.search(ctx, Request{Query: text, Filter: filter, Limit: 1, NoSnippets: true, NoTotal: true})
	if _, past := errors.AsType[query.LimitError](err); past {
		return false, nil
	}
	return len(result.Hits) > 0, err
}

// nearest returns the commonest of the words that are the fewest edits from a form, or "".
func nearest(ctx context.Context, from speller, form string, among query.All) (string, error) {
	length := utf8.RuneCountInString(form)
	if length > maxCorrectable || !strings.ContainsFunc(form, unicode.IsLetter) {
		return "", nil
	}
	for i, minLength := range []int{minForOneEdit, minForTwoEdits} {
		if length < minLength {
			break
		}
		if word, err := from.near(ctx, form, i+1, among); word != "" || err != nil {
			return word, err
		}
	}
	return "", nil
}

func (v *view) near(ctx context.Context, form string, edits int, among query.All) (string, error) {
	builder, err := automata[edits-1]()
	if err != nil {
		return "", err
	}
	near, err := builder.BuildDfa(form, uint8(edits))
	if err != nil {
		return "", nil // the word is too odd to correct, and the error may quote it
	}
	candidates, err := v.vocabulary(ctx, "", near)
	if err != nil || len(candidates) == 0 {
		return "", err
	}
	pages, err := v.meeting(ctx, among)
	if err != nil {
		return "", err
	}
	for _, candidate := range candidates {
		if spelling, err := v.spelling(ctx, candidate.Value, pages); spelling != "" || err != nil {
			return spelling, err
		}
	}
	return "", nil
}

// vocabulary returns the forms in titles and texts that have a prefix and that an automaton accepts, commonest first.
func (v *view) vocabulary(ctx context.Context, prefix string, accept segment.Automaton) ([]Count, error) {
	pages := map[string]int{}
	for _, shelf := range v.shelves {
		for _, field := range []part.Field{part.Title, part.Text} {
			scanned := 0
			err := shelf.Vocabulary(field, prefix, accept, func(form string, n int) bool {
				pages[form] += n
				scanned++
				return scanned < maxScanned && ctx.Err() == nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return commonestFirst(pages), ctx.Err()
}

// meeting returns, for each shelf, the showing pages that may meet some clauses.
func (v *view) meeting(ctx context.Context, clauses query.All) ([]*bitset.BitSet, error) {
	pages := make([]*bitset.BitSet, len(v.shelves))
	if len(clauses) == 0 {
		for s, shelf := range v.shelves {
			pages[s] = shelf.Showing
		}
		return pages, nil
	}
	plan, err := rank.NewPlan(ctx, v.shelves, clauses)
	if err != nil {
		return nil, err
	}
	matches := plan.Full()
	for s := range pages {
		pages[s] = matches.Candidates(s)
	}
	return pages, nil
}

// spelling returns how a form is written, or "" unless one of some pages holds it.
func (v *view) spelling(ctx context.Context, form string, pages []*bitset.BitSet) (string, error) {
	for s, shelf := range v.shelves {
		list, err := shelf.Form(form)
		if err != nil {
			return "", err
		}
		if list.WrittenIn(pages[s]) {
			return shelf.Spelling(form)
		}
	}
	return "", ctx.Err()
}
