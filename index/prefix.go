package index

import (
	"context"
	"slices"

	"freshet/index/analysis"
	"freshet/index/internal/engine"
	"freshet/index/query"
)

// readUnfinished lets the last word of a query match every word that begins with it. Ranking needs a whole word for names,
// nearness and sections, so it goes by the likeliest: the word as typed if that has matches, and otherwise its completion
// with the most. guessed says that it is a completion. Completions come from visible pages only.
func (index reader) readUnfinished(ctx context.Context, clauses query.All, text string) (_ query.All, guessed bool, err error) {
	u, ok := query.FindUnfinished(clauses, text)
	if !ok {
		return clauses, false, nil
	}
	if len(u.Before) > 0 {
		return index.readUnfinishedName(ctx, u)
	}
	if u.HasSynonyms {
		return u.Read(u.Word, anyEnding(u)), false, nil
	}
	typed, err := index.countEndings(ctx, u, []query.Word{completedAs(u, u.Spelling)})
	if err != nil || typed[0] > 0 {
		return u.Read(u.Word, anyEnding(u)), false, err
	}
	best, ok, err := index.bestCompletion(ctx, u)
	if err != nil || !ok {
		return u.Read(u.Word, anyEnding(u)), false, err
	}
	return u.Read(best, anyEnding(u), u.Word), true, nil
}

// bestCompletion returns the completion with the most full matches or, where none has any, the commonest under the filters.
func (index reader) bestCompletion(ctx context.Context, u query.Unfinished) (best query.Word, ok bool, err error) {
	words, err := index.completions(ctx, u, u.Rest)
	hasOtherWords := len(query.Words(u.Rest)) > 0
	if err == nil && len(words) == 0 && hasOtherWords {
		hasOtherWords = false
		words, err = index.completions(ctx, u, slices.DeleteFunc(slices.Clone(u.Rest), func(c query.Clause) bool { return len(query.Words(c.Node)) > 0 }))
	}
	if err != nil || len(words) == 0 {
		return best, false, err
	}
	// An inflection of what was typed is more likely meant than another word.
	if inflections := slices.DeleteFunc(slices.Clone(words), func(w query.Word) bool { return !index.shareStem(w, u.Word) }); len(inflections) > 0 {
		words = inflections
	}
	if !hasOtherWords {
		return words[0], true, nil
	}
	counts, err := index.countEndings(ctx, u, words)
	if err != nil {
		return best, false, err
	}
	return words[slices.Index(counts, slices.Max(counts))], true, nil
}

func (index reader) shareStem(a, b query.Word) bool {
	stems := analysis.Stems(a.Spelling, index.Languages())
	return slices.ContainsFunc(analysis.Stems(b.Spelling, index.Languages()), func(ofB analysis.Stem) bool {
		return slices.ContainsFunc(stems, func(ofA analysis.Stem) bool { return ofA.Text == ofB.Text && ofA.Languages&ofB.Languages != 0 })
	})
}

// readUnfinishedName is readUnfinished for a name such as str.spl, whose parts must stay together.
// The engines have no phrase that ends in a prefix, so the commonest completions are tried one by one.
func (index reader) readUnfinishedName(ctx context.Context, u query.Unfinished) (_ query.All, guessed bool, err error) {
	var start query.Node = u.Before[0]
	if len(u.Before) > 1 {
		start = query.Phrase{Words: u.Before, InTitle: u.InTitle}
	}
	begun := query.Clause{Node: start, Occur: query.Must}
	words, err := index.completions(ctx, u, append(slices.Clip(u.Rest), begun))
	if err != nil {
		return nil, false, err
	}
	triedAll := len(words) < engine.MaxCompletions
	words = slices.Insert(slices.DeleteFunc(words, func(w query.Word) bool { return w.Form == u.Form }), 0, u.Word)
	counts, err := index.countEndings(ctx, u, words)
	if err != nil {
		return nil, false, err
	}
	best := 0
	if counts[0] == 0 {
		best = slices.Index(counts, slices.Max(counts))
	}
	var others []query.Node
	for i, w := range words {
		if i != best && counts[i] > 0 {
			others = append(others, u.Ending(w))
		}
	}
	if counts[best] == 0 && !triedAll { // a rarer word may yet complete the name
		others = []query.Node{query.All{begun, {Node: anyEnding(u), Occur: query.Must}}}
	}
	return u.Read(u.Ending(words[best]), others...), best > 0, nil
}

// completions returns the commonest words that the unfinished one may become, in the pages that meet some clauses.
func (index reader) completions(ctx context.Context, u query.Unfinished, among query.All) ([]query.Word, error) {
	found, err := index.Completions(ctx, u.Form, among)
	words := make([]query.Word, len(found))
	for i, word := range found {
		words[i] = completedAs(u, word.Value)
	}
	return words, err
}

// countEndings returns the number of full matches that the query has with each of some last words.
func (index reader) countEndings(ctx context.Context, u query.Unfinished, words []query.Word) ([]int, error) {
	queries := make([]engine.Query, len(words))
	for i, w := range words {
		queries[i] = engine.Query{Clauses: append(slices.Clip(u.Rest), query.Clause{Node: u.Ending(w), Occur: query.Must}), IgnoreAnchors: index.ignoreAnchors}
	}
	return index.CountAll(ctx, queries)
}

// completedAs is exact, since a completion's inflections need not begin with what was typed.
func completedAs(u query.Unfinished, word string) query.Word {
	w := u.Word
	w.Form, w.Spelling, w.Exact = analysis.Fold(word), analysis.Spelling(word), true
	return w
}

func anyEnding(u query.Unfinished) query.Word {
	w := u.Word
	w.Prefix, w.Exact = true, false
	return w
}
