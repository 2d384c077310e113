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

const (
	maxSuggestions = 20
	maxTyped       = 200 // characters; nobody waits for a longer query to be completed
)

// Suggest returns queries that go on from what was typed: first completions of its last word,
// then titles that hold its words. It reads a request's Query, Filter, Limit, Curation and Hidden, under which each finds a page.
func (v *Version) Suggest(ctx context.Context, r Request) ([]string, error) {
	narrowing, err := query.ParseFilter(r.Filter)
	if err != nil {
		return []string{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	list := suggestions{filter: narrowing, curation: r.Curation, limit: max(0, min(r.Limit, maxSuggestions)), texts: []string{}}
	_, err = read(v, r.Hidden, func(index reader) (struct{}, error) { return struct{}{}, list.fill(ctx, index, r.Query) })
	if query.IsLimit(err) {
		err = nil
	}
	return list.texts, err
}

// suggestions collects texts that differ in more than case and punctuation.
type suggestions struct {
	filter      query.All
	curation    *Curation
	limit       int
	texts, keys []string
}

func (s *suggestions) full() bool { return len(s.texts) >= s.limit }

func (s *suggestions) add(text string) {
	if key := analysis.Key(text); !s.full() && !slices.Contains(s.keys, key) {
		s.texts, s.keys = append(s.texts, text), append(s.keys, key)
	}
}

func (s *suggestions) fill(ctx context.Context, index reader, typed string) error {
	if utf8.RuneCountInString(typed) > maxTyped {
		return nil
	}
	q, err := query.Parse(typed)
	words := query.Words(q)
	if err != nil || len(words) == 0 {
		return err
	}
	if !query.NamesCollection(q) {
		s.filter = s.curation.scoped(s.filter)
	}
	last := words[len(words)-1]
	var completed []string
	if last.Span.End == len(typed) {
		completions, err := s.complete(ctx, index, typed[:last.Span.Start], last.Form)
		if err != nil {
			return err
		}
		for _, c := range completions[:min(s.limit, len(completions))] {
			completed = append(completed, c.Value)
		}
	}
	titles := suggestions{filter: s.filter, limit: s.limit}
	for _, text := range append([]string{typed}, completed[:min(len(completed), 3)]...) {
		if err := titles.addTitles(ctx, index, text); err != nil {
			return err
		}
	}
	// Completions get half the places, or all that the titles leave.
	first := min(len(completed), max((s.limit+1)/2, s.limit-len(titles.texts)))
	for _, text := range slices.Concat(completed[:first], titles.texts, completed[first:]) {
		s.add(text)
	}
	return nil
}

// complete returns the queries, made of head and a word with a prefix, that have full matches under the filter. Those with most come first.
func (s *suggestions) complete(ctx context.Context, index reader, head, prefix string) ([]Count, error) {
	before, err := query.Parse(head + prefix)
	if err != nil {
		return nil, err
	}
	before = slices.DeleteFunc(before, func(c query.Clause) bool { return c.Span.End > len(head) })
	narrowed := func(q query.All) query.All { return append(s.curation.withSynonyms(q, index.Languages()), s.filter...) }
	words, err := index.Completions(ctx, prefix, narrowed(before))
	if err != nil {
		return nil, err
	}
	if head == "" && len(s.filter) == 0 {
		return words, nil
	}
	// The word may stand in a phrase or after an operator, so each whole query is tried.
	queries := make([]engine.Query, len(words))
	for i, word := range words {
		clauses, err := query.Parse(head + word.Value)
		if err != nil {
			return nil, err
		}
		queries[i] = engine.Query{Clauses: narrowed(clauses), IgnoreAnchors: index.ignoreAnchors}
	}
	counts, err := index.CountAll(ctx, queries)
	matches := map[string]int{}
	for i, n := range counts {
		if n > 0 {
			matches[head+words[i].Value] = n
		}
	}
	return engine.CommonestFirst(matches), err
}

// titles returns those of a query's n best full matches.
func (index reader) titles(ctx context.Context, clauses query.All, n int) (titles []string, err error) {
	plan, err := index.Plan(ctx, engine.Query{Clauses: clauses, IgnoreAnchors: index.ignoreAnchors, Depth: n})
	if err != nil {
		return nil, err
	}
	defer plan.Close()
	matches, err := firstMatches(ctx, plan.Full, n)
	for _, m := range matches {
		titles = append(titles, m.Title)
	}
	return titles, err
}

// addTitles adds the titles of the best pages that have a text's words in their title, as they were typed. It drops the site's name.
func (s *suggestions) addTitles(ctx context.Context, index reader, text string) error {
	const maxPages = 30
	q, err := query.Parse(text)
	if err != nil || s.full() || !isPlain(text) { // a title offered in place of the text would lose its operators
		return err
	}
	var forms []string
	for _, word := range query.Words(q) {
		word.InTitle, word.Exact = true, true
		q, forms = append(q, query.Clause{Node: word, Occur: query.Must}), append(forms, analysis.Key(word.Form))
	}
	titles, err := index.titles(ctx, append(q, s.filter...), maxPages)
	for i := 0; i < len(titles) && !s.full(); i++ {
		for _, name := range analysis.TitleParts(titles[i]) {
			key := analysis.Key(name)
			if isPlain(name) && !slices.ContainsFunc(forms, func(form string) bool { return !strings.Contains(key, form) }) {
				s.add(name)
				break
			}
		}
	}
	return err
}

// isPlain reports whether a title, read as a query, asks for its own words and nothing else.
func isPlain(title string) bool {
	q, err := query.Parse(title)
	return err == nil && len(q) > 0 && !slices.ContainsFunc(q, func(c query.Clause) bool {
		words := query.Words(c.Node)
		return c.Occur == query.MustNot || len(words) == 0 || words[0].Prefix || words[0].InTitle
	})
}
