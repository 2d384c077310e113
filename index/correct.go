package index

import (
	"context"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	segment "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum/levenshtein"

	"freshet/index/internal/part"
	"freshet/index/internal/query"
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
	// near returns the commonest word of the showing pages that is at most so many edits from a form, or "".
	near(ctx context.Context, form string, edits int) (string, error)
}

// correct returns the query with its unknown words replaced by near ones that are known, or "".
func correct(ctx context.Context, from speller, text string, unknown []query.Word) (string, error) {
	var corrected strings.Builder
	done := 0
	for _, word := range unknown[:min(len(unknown), maxCorrected)] {
		nearest, err := nearest(ctx, from, word.Form)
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

// nearest returns the commonest of the words that are the fewest edits from a form, or "".
func nearest(ctx context.Context, from speller, form string) (string, error) {
	length := utf8.RuneCountInString(form)
	if length > maxCorrectable || !strings.ContainsFunc(form, unicode.IsLetter) {
		return "", nil
	}
	for i, minLength := range []int{minForOneEdit, minForTwoEdits} {
		if length < minLength {
			break
		}
		if word, err := from.near(ctx, form, i+1); word != "" || err != nil {
			return word, err
		}
	}
	return "", nil
}

func (v *view) near(ctx context.Context, form string, edits int) (string, error) {
	builder, err := automata[edits-1]()
	if err != nil {
		return "", err
	}
	near, err := builder.BuildDfa(form, uint8(edits))
	if err != nil {
		return "", nil // the word is too odd to correct, and the error may quote it
	}
	candidates, err := v.vocabulary(ctx, "", near)
	if err != nil {
		return "", err
	}
	for _, candidate := range candidates {
		if spelling, err := v.spelling(candidate.Value); spelling != "" || err != nil {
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

// spelling returns how a form is written, or "" unless a showing page holds it.
func (v *view) spelling(form string) (string, error) {
	for _, shelf := range v.shelves {
		list, err := shelf.Form(form)
		if err != nil {
			return "", err
		}
		if list.WrittenIn(shelf.Showing) {
			return shelf.Spelling(form)
		}
	}
	return "", nil
}
