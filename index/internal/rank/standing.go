package rank

import (
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/part"
	"freshet/index/query"
)

// Test reports whether a page would be among a query's full matches. It is safe for concurrent use.
type Test func(*part.Lone) bool

// NewTest does once what a Plan does for each search, for a query that is put to one page after another.
func NewTest(q query.All) Test {
	allStops := analysis.AllLanguages
	for _, w := range query.Words(q) {
		allStops &= stopsOf(w)
	}
	var tests []Test
	for _, clause := range q {
		test := clauseTest(clause)
		if w, ok := clause.Node.(query.Word); ok && clause.Need == query.Wanted {
			if excused, holds := stopsOf(w)&^allStops, test; excused != 0 {
				test = func(l *part.Lone) bool { return excused.Has(l.Grammar) || holds(l) }
			}
		}
		tests = append(tests, test)
	}
	return passingAll(tests)
}

func clauseTest(clause query.Clause) Test {
	test := nodeTest(clause.Node)
	if clause.Need == query.Excluded {
		return func(l *part.Lone) bool { return !test(l) }
	}
	return test
}

func nodeTest(node query.Node) Test {
	var tests []Test
	switch n := node.(type) {
	case query.Word:
		stems := n.Stems()
		return func(l *part.Lone) bool { return l.Holds(&n, stems) }
	case query.Phrase:
		return phraseTest(n)
	case query.Filter:
		return func(l *part.Lone) bool { return lonePasses(l, &n) }
	case query.All:
		for _, clause := range n {
			tests = append(tests, clauseTest(clause))
		}
		return passingAll(tests)
	}
	for _, choice := range node.(query.Any) {
		tests = append(tests, nodeTest(choice))
	}
	return func(l *part.Lone) bool { return slices.ContainsFunc(tests, func(t Test) bool { return t(l) }) }
}

// passingAll makes one test of several. An empty query matches nothing.
func passingAll(tests []Test) Test {
	if len(tests) == 1 {
		return tests[0]
	}
	return func(l *part.Lone) bool {
		return len(tests) > 0 && !slices.ContainsFunc(tests, func(t Test) bool { return !t(l) })
	}
}

func phraseTest(phrase query.Phrase) Test {
	words, stems := phrase.Words, make([][]analysis.Stem, len(phrase.Words))
	for i, w := range words {
		stems[i] = w.Stems()
	}
	return func(l *part.Lone) bool {
		for i := range words {
			if !l.Holds(&words[i], stems[i]) {
				return false
			}
		}
		row := make([]track, len(words))
		for i := range words {
			row[i] = track{l.Positions(&words[i], stems[i]), int32(words[i].Position - words[0].Position)}
		}
		return inStep(row, phraseEnd(phrase, &l.Doc))
	}
}

func lonePasses(l *part.Lone, f *query.Filter) bool {
	switch f.Operator {
	case query.Link:
		return l.Links()[f.Value+f.Path] > 0
	case query.Site:
		host, _ := query.SplitAddress(l.URL)
		return f.CoversHost(host) && underPath(l.URL, f)
	case query.InURL:
		return strings.Contains(query.Readable(l.URL), f.Value)
	}
	return passes(&l.Doc, f)
}
