package local

import (
	"context"
	"slices"
	"sync"

	"github.com/bits-and-blooms/bitset"
	segapi "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum/levenshtein"

	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/local/rank"
	"freshet/index/local/segment"
	"freshet/index/query"
)

// maxScanned bounds the words that one correction chooses from, of titles and of all fields.
const maxScanned = 3000

// automata builds the automata of one edit and of two. A swap of neighbouring letters is one edit.
var automata = [...]func() (*levenshtein.LevenshteinAutomatonBuilder, error){automatonBuilder(1), automatonBuilder(2)}

func automatonBuilder(edits uint8) func() (*levenshtein.LevenshteinAutomatonBuilder, error) {
	return sync.OnceValues(func() (*levenshtein.LevenshteinAutomatonBuilder, error) {
		return levenshtein.NewLevenshteinAutomatonBuilder(edits, true)
	})
}

// Nearest implements engine.View.
func (v *View) Nearest(ctx context.Context, form string, edits int, among query.All) (string, error) {
	builder, err := automata[edits-1]()
	if err != nil {
		return "", err
	}
	near, err := builder.BuildDfa(form, uint8(edits))
	if err != nil {
		return "", nil // the word is too odd to correct, and the error may quote it
	}
	forms, err := v.vocabulary(ctx, near)
	if err != nil {
		return "", err
	}
	words, err := v.quotableWords(ctx, forms, among, 1)
	if len(words) == 0 {
		return "", err
	}
	return words[0].Value, nil
}

// Completions implements engine.View.
func (v *View) Completions(ctx context.Context, prefix string, among query.All) ([]engine.Count, error) {
	found, err := rank.Readers(v.Segments).Prefix(ctx, prefix)
	if err != nil {
		return nil, err
	}
	words, err := v.quotableWords(ctx, found.Commonest, among, engine.MaxCompletions)
	slices.SortFunc(words, engine.CompareCounts) // ties were in order of form, not of spelling
	return words, err
}

// quotableWords returns the first of some forms, as they are spelled, that may be quoted from a page that meets some clauses.
func (v *View) quotableWords(ctx context.Context, forms []engine.Count, among query.All, limit int) (words []engine.Count, err error) {
	if len(forms) == 0 {
		return nil, nil
	}
	pages, err := v.candidates(ctx, among)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(forms) && len(words) < limit; i++ {
		spelling, err := v.spelling(ctx, forms[i].Value, pages)
		if err != nil {
			return nil, err
		}
		if spelling != "" {
			words = append(words, engine.Count{Value: spelling, Pages: forms[i].Pages})
		}
	}
	return words, nil
}

// vocabulary returns the forms in titles and texts that an automaton accepts, commonest first.
func (v *View) vocabulary(ctx context.Context, accept segapi.Automaton) ([]engine.Count, error) {
	var all []engine.Count
	for _, field := range []document.Field{document.Title, document.Text} {
		var forms []engine.Count
		for _, seg := range v.Segments {
			enough := len(forms) + maxScanned // the first of all segments are among the first of each
			err := seg.Vocabulary(field, "", accept, func(form string, docs []uint32) bool {
				forms = append(forms, engine.Count{Value: form, Pages: len(docs)})
				return len(forms) < enough && ctx.Err() == nil
			})
			if err != nil {
				return nil, err
			}
		}
		forms = segment.SumCounts(forms)
		all = append(all, forms[:min(len(forms), maxScanned)]...)
	}
	all = segment.SumCounts(all)
	slices.SortFunc(all, engine.CompareCounts)
	return all, ctx.Err()
}

// candidates returns, for each segment, the visible pages that may meet some clauses.
func (v *View) candidates(ctx context.Context, clauses query.All) ([]*bitset.BitSet, error) {
	if len(clauses) == 0 {
		return v.visibleSets(), nil
	}
	plan, err := rank.NewUnweighedPlan(ctx, v.Segments, engine.Query{Clauses: clauses})
	if err != nil {
		return nil, err
	}
	matches, pages := plan.FullMatches(ctx), make([]*bitset.BitSet, len(v.Segments))
	for s := range pages {
		pages[s] = matches.Candidates(s)
	}
	return pages, nil
}

// spelling returns how some pages write a form, or "" unless one of them may be quoted for it.
func (v *View) spelling(ctx context.Context, form string, pages []*bitset.BitSet) (first string, err error) {
	for s, seg := range v.Segments {
		spelling, err := seg.Spelling(form, pages[s])
		if err != nil || spelling == form {
			return spelling, err
		}
		if spelling != "" && (first == "" || spelling < first) {
			first = spelling
		}
	}
	return first, ctx.Err()
}
