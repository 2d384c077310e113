package index

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"freshet/index/analysis"
	"freshet/index/internal/rank"
	"freshet/index/query"
)

const (
	maxSuggestions = 20
	maxTyped       = 200 // characters; nobody waits for a longer query to be completed
	// maxTried is how many completions of the last word are tried with the words before it.
	maxTried = 24
)

// Suggest implements Version.
func (s *Searcher) Suggest(ctx context.Context, typed, filter string, limit int) ([]string, error) {
	texts := []string{}
	err := s.read(func(v *view) (err error) {
		texts, err = suggest(ctx, v, typed, filter, limit)
		return err
	})
	return texts, err
}

// suggester is what suggestions need of an engine.
type suggester interface {
	// complete returns the queries, made of head and a word with a prefix, that have full matches under a filter, each with its weight.
	complete(ctx context.Context, head, prefix string, filter query.All) (map[string]int, error)
	// titles returns those of a query's best full matches.
	titles(ctx context.Context, q query.All, n int) ([]string, error)
}

func suggest(ctx context.Context, from suggester, typed, filter string, limit int) ([]string, error) {
	narrowing, err := query.ParseFilter(filter)
	if err != nil {
		return []string{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	list := suggestions{filter: narrowing, limit: max(0, min(limit, maxSuggestions)), texts: []string{}}
	err = list.fill(ctx, from, typed)
	if _, ok := errors.AsType[query.LimitError](err); ok {
		err = nil
	}
	return list.texts, err
}

// suggestions collects texts that differ in more than case and punctuation.
type suggestions struct {
	filter      query.All
	limit       int
	texts, keys []string
}

func (s *suggestions) full() bool { return len(s.texts) >= s.limit }

func (s *suggestions) add(text string) {
	if key := analysis.Key(text); !s.full() && !slices.Contains(s.keys, key) {
		s.texts, s.keys = append(s.texts, text), append(s.keys, key)
	}
}

func (s *suggestions) fill(ctx context.Context, from suggester, typed string) error {
	if utf8.RuneCountInString(typed) > maxTyped {
		return nil
	}
	q, err := query.Parse(typed)
	words := query.Words(q)
	if err != nil || len(words) == 0 {
		return err
	}
	last := words[len(words)-1]
	var completed []string
	if last.Span.End == len(typed) {
		weights, err := from.complete(ctx, typed[:last.Span.Start], last.Form, s.filter)
		if err != nil {
			return err
		}
		for _, c := range commonestFirst(weights)[:min(s.limit, len(weights))] {
			completed = append(completed, c.Value)
		}
	}
	titles := suggestions{filter: s.filter, limit: s.limit}
	for _, text := range append([]string{typed}, completed[:min(len(completed), 3)]...) {
		if err := titles.addTitles(ctx, from, text); err != nil {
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

func (v *view) complete(ctx context.Context, head, prefix string, filter query.All) (map[string]int, error) {
	before, err := clausesBefore(head, prefix)
	if err != nil {
		return nil, err
	}
	typedFilters := slices.DeleteFunc(before, func(c query.Clause) bool { return len(query.Words(c.Node)) > 0 })
	pages, err := v.meeting(ctx, slices.Concat(typedFilters, filter))
	if err != nil {
		return nil, err
	}
	candidates, err := v.vocabulary(ctx, prefix, nil)
	if err != nil {
		return nil, err
	}
	matches, tried := map[string]int{}, 0
	for _, candidate := range candidates {
		word, err := v.spelling(ctx, candidate.Value, pages)
		if err != nil {
			return nil, err
		}
		if word == "" {
			continue
		}
		n := candidate.Pages
		if head != "" || len(filter) > 0 {
			if n, err = v.countFull(ctx, head+word, filter); err != nil {
				return nil, err
			}
		}
		if n > 0 {
			matches[head+word] = n
		}
		if tried++; tried == maxTried {
			break
		}
	}
	return matches, nil
}

// clausesBefore returns the clauses of a query that are complete before its last word begins.
func clausesBefore(head, prefix string) (query.All, error) {
	q, err := query.Parse(head + prefix)
	return slices.DeleteFunc(q, func(c query.Clause) bool { return c.Span.End > len(head) }), err
}

func (v *view) countFull(ctx context.Context, text string, filter query.All) (int, error) {
	q, err := query.Parse(text)
	if err != nil {
		return 0, err
	}
	plan, err := rank.NewPlan(ctx, v.shelves, append(q, filter...))
	if err != nil {
		return 0, err
	}
	defer plan.Release()
	n, _, err := plan.Full().Count(ctx, few)
	return n, err
}

func (v *view) titles(ctx context.Context, q query.All, n int) (titles []string, err error) {
	plan, err := rank.NewPlan(ctx, v.shelves, q)
	if err != nil {
		return nil, err
	}
	for hit, err := range plan.Full().Ranked(ctx, rank.ByScore) {
		if err != nil || len(titles) == n {
			return titles, err
		}
		titles = append(titles, v.doc(hit.Ref).Title)
	}
	return titles, nil
}

// addTitles adds the best pages' titles, without the site's name, that hold a text's words as they were typed.
func (s *suggestions) addTitles(ctx context.Context, from suggester, text string) error {
	const maxPages = 30
	q, err := query.Parse(text)
	if err != nil || s.full() || !isPlain(text) { // a title in its place would drop the operators
		return err
	}
	var forms []string
	for _, word := range query.Words(q) {
		word.InTitle, word.Exact = true, true
		q, forms = append(q, query.Clause{Node: word, Need: query.Required}), append(forms, analysis.Key(word.Form))
	}
	titles, err := from.titles(ctx, append(q, s.filter...), maxPages)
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
		return c.Need == query.Excluded || len(words) == 0 || words[0].Prefix || words[0].InTitle
	})
}
