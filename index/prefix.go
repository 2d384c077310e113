package index

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"freshet/index/analysis"
	"freshet/index/internal/engine"
	"freshet/index/query"
)

// readUnfinished lets the last word of a query match every word that begins with it. Ranking needs a whole word for names,
// nearness and sections, so it goes by the likeliest: the word as typed if that has matches, and otherwise its completion
// with the most. guess is then the text with that completion. Completions come from visible pages only.
func (index reader) readUnfinished(ctx context.Context, clauses query.All, text string) (_ query.All, guess string, err error) {
	u, ok := query.FindUnfinished(clauses, text)
	if !ok {
		return clauses, "", nil
	}
	if len(u.Before) > 0 {
		return index.readUnfinishedName(ctx, u, text)
	}
	if best, guess, err := index.completeUnderscored(ctx, u, text); guess != "" || err != nil {
		return u.Read(best), guess, err // other endings would match without underscores, and outweigh the section with the name
	}
	if u.HasSynonyms {
		return u.Read(u.Word, anyEnding(u)), "", nil
	}
	typed, err := index.countEndings(ctx, u, []query.Word{completedAs(u, u.Spelling)})
	if err != nil || typed[0] > 0 {
		return u.Read(u.Word, anyEnding(u)), "", err
	}
	best, ok, err := index.bestCompletion(ctx, u)
	if err != nil || !ok {
		return u.Read(u.Word, anyEnding(u)), "", err
	}
	return u.Read(best, anyEnding(u), u.Word), completeText(text, u, best), nil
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
	if inflections := index.inflectionsOf(u.Word, words); len(inflections) > 0 {
		words = inflections
	}
	if !hasOtherWords {
		return words[0], true, nil
	}
	counts, err := index.countEndings(ctx, u, words)
	if err == nil {
		counts, err = index.preferNeighbours(ctx, u, words, counts)
	}
	if err != nil {
		return best, false, err
	}
	return words[likeliest(words, counts)], true, nil
}

// preferNeighbours counts, for each completion, only the pages in which it follows the word before it: "list compre" means
// comprehension, though more pages have "list" and "compressed". It keeps the plain counts if no page does, or if they are too many to read.
func (index reader) preferNeighbours(ctx context.Context, u query.Unfinished, words []query.Word, counts []int) ([]int, error) {
	const maxRead = 500
	pages := 0
	for _, n := range counts {
		pages += n
	}
	previous, ok := u.Previous()
	if !ok || len(words) == 1 || pages == 0 || pages > maxRead {
		return counts, nil
	}
	u.Before = []query.Word{previous}
	together, err := index.countEndings(ctx, u, words)
	if err != nil || slices.Max(together) == 0 {
		return counts, err
	}
	return together, nil
}

// likeliest returns the place of the word with the most pages. A word on the way to that one wins if it has half as many,
// as split does before splitlines, since one more key still leads to the longer.
func likeliest(words []query.Word, counts []int) int {
	most := slices.Max(counts)
	best := slices.Index(counts, most)
	for i, w := range words {
		if 2*counts[i] >= most && strings.HasPrefix(words[best].Form, w.Form) {
			best = i
		}
	}
	return best
}

// completeText adds the rest of a completion to a query's text, in capitals if its last word is in capitals.
func completeText(text string, u query.Unfinished, completion query.Word) string {
	typed, whole := text[u.Span.Start:], []rune(completion.Spelling)
	length := utf8.RuneCountInString(typed)
	rest := string(whole[min(length, len(whole)):])
	if length > 1 && typed == strings.ToUpper(typed) {
		rest = strings.ToUpper(rest)
	}
	return text + rest
}

// inflectionsOf returns those of some words that share a stem with the typed one.
func (index reader) inflectionsOf(typed query.Word, words []query.Word) []query.Word {
	const maxEnding = 4 // stemming in every language is slow, and a longer ending is seldom an inflection
	stems := analysis.Stems(typed.Spelling, index.Languages())
	return slices.DeleteFunc(slices.Clone(words), func(w query.Word) bool {
		if utf8.RuneCountInString(w.Form) > utf8.RuneCountInString(typed.Form)+maxEnding {
			return true
		}
		return !slices.ContainsFunc(analysis.Stems(w.Spelling, index.Languages()), func(a analysis.Stem) bool {
			return slices.ContainsFunc(stems, func(b analysis.Stem) bool { return a.Text == b.Text && a.Languages&b.Languages != 0 })
		})
	})
}

// readUnfinishedName is readUnfinished for a name such as str.spl, whose parts must stay together.
// The engines have no phrase that ends in a prefix, so the commonest completions are tried one by one.
func (index reader) readUnfinishedName(ctx context.Context, u query.Unfinished, text string) (_ query.All, guess string, err error) {
	var start query.Node = u.Before[0]
	if len(u.Before) > 1 {
		start = query.Phrase{Words: u.Before, InTitle: u.InTitle}
	}
	begun := query.Clause{Node: start, Occur: query.Must}
	words, err := index.completions(ctx, u, append(slices.Clip(u.Rest), begun))
	if err != nil {
		return nil, "", err
	}
	triedAll := len(words) < engine.MaxCompletions
	words = slices.Insert(slices.DeleteFunc(words, func(w query.Word) bool { return w.Form == u.Form }), 0, u.Word)
	counts, err := index.countEndings(ctx, u, words)
	if err != nil {
		return nil, "", err
	}
	best := 0
	if counts[0] == 0 {
		best = likeliest(words, counts)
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
	if best > 0 {
		guess = completeText(text, u, words[best])
	}
	return u.Read(u.Ending(words[best]), others...), guess, nil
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
