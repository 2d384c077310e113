// Package match defines which pages a query matches, in full and in part.
//
// The rules are written once, over any way of describing a set of pages: bit sets in the local engine,
// clauses of OpenSearch's query language, and tests of a single page for the trackers.
package match

import (
	"slices"

	"freshet/index/analysis"
	"freshet/index/query"
	"freshet/internal/page"
)

// Sets makes the sets of pages that the rules are built from. S describes one.
type Sets[S any] interface {
	Word(query.Word) S
	Phrase(query.Phrase) S
	Filter(query.Filter) S
	// InLanguages is the pages that were analyzed in one of some languages.
	InLanguages(analysis.Languages) S
	// And of nothing is every page, and Or of nothing is none.
	And(...S) S
	Or(...S) S
	Not(S) S
}

// Node returns the pages that meet a node.
func Node[S any](sets Sets[S], node query.Node) S {
	switch n := node.(type) {
	case query.Word:
		return sets.Word(n)
	case query.Phrase:
		return sets.Phrase(n)
	case query.Filter:
		return sets.Filter(n)
	case query.All:
		return meetingAll(sets, nil, Clauses(sets, n, 0))
	}
	var choices []S
	for _, choice := range node.(query.Any) {
		choices = append(choices, Node(sets, choice))
	}
	return sets.Or(choices...)
}

// Clause is a clause of a query, with the pages that meet it.
type Clause[S any] struct {
	query.Clause
	Pages S
	// OptionalIn holds the languages in which the clause is just a stop word, which a full match may lack.
	OptionalIn analysis.Languages
}

// Clauses looks up each clause of a query, among pages in some languages.
func Clauses[S any](sets Sets[S], q query.All, languages analysis.Languages) []Clause[S] {
	if languages != 0 {
		var typed []query.Word
		for _, c := range q {
			if c.Occur != query.MustNot {
				typed = append(typed, query.MainWords(query.AsTyped(c.Node))...)
			}
		}
		languages &^= query.OnlyStopWordsIn(typed)
	}
	clauses := make([]Clause[S], len(q))
	for i, c := range q {
		clauses[i] = Clause[S]{Clause: c, Pages: meeting(sets, c)}
		if w, ok := query.AsTyped(c.Node).(query.Word); ok && c.Occur == query.Should && languages != 0 {
			clauses[i].OptionalIn = w.StopWordIn() & languages
		}
	}
	return clauses
}

// meeting returns the pages that meet a clause's node or one of its substitutes.
func meeting[S any](sets Sets[S], c query.Clause) S {
	if len(c.Substitutes) == 0 {
		return Node(sets, c.Node)
	}
	ways := []S{Node(sets, c.Node)}
	for _, substitute := range c.Substitutes {
		pages := Node(sets, substitute.Node)
		if substitute.In != analysis.AllLanguages {
			pages = sets.And(pages, sets.InLanguages(substitute.In))
		}
		ways = append(ways, pages)
	}
	return sets.Or(ways...)
}

// Full returns those pages among some that meet the whole query. An empty query matches nothing.
func Full[S any](sets Sets[S], among S, clauses []Clause[S]) S {
	if len(clauses) == 0 {
		return sets.Or()
	}
	return meetingAll(sets, append(make([]S, 0, 1+len(clauses)), among), clauses)
}

func meetingAll[S any](sets Sets[S], needed []S, clauses []Clause[S]) S {
	var excluded []S
	for _, c := range clauses {
		switch {
		case c.Occur == query.MustNot:
			excluded = append(excluded, c.Pages)
		case c.OptionalIn != 0:
			needed = append(needed, sets.Or(c.Pages, sets.InLanguages(c.OptionalIn)))
		default:
			needed = append(needed, c.Pages)
		}
	}
	if excluded != nil {
		needed = append(needed, sets.Not(sets.Or(excluded...)))
	}
	return sets.And(needed...)
}

// Partial returns those pages among some that meet the Must and MustNot clauses, and hold at least one of
// the query's words that is no stop word. The caller leaves the full matches out of among.
func Partial[S any](sets Sets[S], among S, clauses []Clause[S]) S {
	var strict []Clause[S]
	var enough []S
	for _, c := range clauses {
		switch {
		case c.Occur != query.Should:
			if strict = append(strict, c); c.Occur == query.Must && len(query.Words(c.Node)) > 0 {
				enough = append(enough, sets.And()) // every match has this word
			}
		case c.OptionalIn != 0:
			enough = append(enough, sets.And(c.Pages, sets.Not(sets.InLanguages(c.OptionalIn))))
		default:
			enough = append(enough, c.Pages)
		}
	}
	return meetingAll(sets, []S{among, sets.Or(enough...)}, strict)
}

// Relaxed returns those pages among some that meet the Must and MustNot clauses.
func Relaxed[S any](sets Sets[S], among S, clauses []Clause[S]) S {
	return meetingAll(sets, []S{among}, slices.DeleteFunc(slices.Clone(clauses), func(c Clause[S]) bool { return c.Occur == query.Should }))
}

// Missing returns the places in the query of the clauses that a partial match in some language lacks.
func Missing[S any](clauses []Clause[S], language analysis.Language, meets func(clause int) bool) (spans []page.Span) {
	for i, c := range clauses {
		if c.Occur != query.Should || c.OptionalIn.Has(language) || meets(i) {
			continue
		}
		if last := len(spans) - 1; last >= 0 && c.Span.Start < spans[last].End { // overlapping bigrams
			spans[last].End = c.Span.End
		} else {
			spans = append(spans, c.Span)
		}
	}
	return spans
}
