package score

import (
	"math"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/query"
	"freshet/index/snippet"
)

// Query is a query weighed for one index.
type Query struct {
	// Terms holds the words that add to a score, each once, in the query's order.
	Terms []Term
	// Name is the whole query as a term of the field Names, or "" if it has an OR or a prefix.
	Name string

	signals  [][]Part              // the parts of each
	byKey    map[query.WordKey]int // into Terms
	pairs    [][2]Placed           // of neighbours; the first of each has position 0
	sequence []Placed              // all the words in order, unless the query has an OR or a prefix
}

// Stats is what an index knows of a word.
type Stats struct {
	// DocFreq is the number of pages that hold it.
	DocFreq int
}

// Term is a word of a query.
type Term struct {
	query.Word
	Stats
	// Weight is IDF, raised if the query repeats the word.
	IDF, Weight float32
	// StopWordIn holds the languages in which it counts as a stop word in this query.
	StopWordIn analysis.Languages
}

// NewQuery weighs a query for an index of so many pages in some languages.
func NewQuery(clauses query.All, pages int, languages analysis.Languages, stats func(query.Word) Stats) *Query {
	words := query.MainWords(clauses)
	q := &Query{Terms: make([]Term, 0, len(words)), byKey: make(map[query.WordKey]int, len(words))}
	onlyStopWords := query.OnlyStopWordsIn(words)
	for _, w := range words {
		at, known := q.byKey[w.Key()]
		if !known {
			at, q.byKey[w.Key()] = len(q.Terms), len(q.Terms)
			q.Terms = append(q.Terms, Term{Word: w, Stats: stats(w), StopWordIn: w.StopWordIn() &^ onlyStopWords})
		}
		q.Terms[at].Weight++ // for now, the number of repeats
	}
	for i := range q.Terms {
		t := &q.Terms[i]
		t.IDF = idf(max(pages, t.DocFreq), t.DocFreq)
		t.Weight = t.IDF * (t.Weight * ((k3 + 1) / (k3 + t.Weight)))
	}
	q.addSynonyms(clauses, pages, stats)
	q.addAlternatives(clauses, stats)
	if sequence := q.findPairs(clauses, languages); len(sequence) == len(words) {
		q.sequence, q.Name = sequence, nameOf(words)
	}
	q.signals = make([][]Part, len(signals))
	for i, signal := range signals {
		q.signals[i] = signal(q)
	}
	return q
}

// addAlternatives gives each less likely ending of an unfinished query a share of the likeliest one's weight. Weighed
// by its own pages, a prefix would tell how many there are, and so give away the letters of a control page's word.
func (q *Query) addAlternatives(clauses query.All, stats func(query.Word) Stats) {
	const share = 0.2
	var last query.Word
	for _, w := range query.Words(clauses) {
		if !w.Alternative {
			last = w
		} else if _, known := q.byKey[w.Key()]; !known {
			t := *q.TermOf(last)
			t.Word, t.Stats, t.IDF, t.Weight = w, stats(w), share*t.IDF, share*t.IDF
			q.byKey[w.Key()], q.Terms = len(q.Terms), append(q.Terms, t)
		}
	}
}

func idf(pages, docFreq int) float32 {
	return float32(math.Log(1 + (float64(pages-docFreq)+0.5)/(float64(docFreq)+0.5)))
}

// TermOf returns the term of one of query.Words.
func (q *Query) TermOf(w query.Word) *Term { return &q.Terms[q.byKey[w.Key()]] }

// Parts yields the summands of the score.
func (q *Query) Parts(yield func(*Part) bool) {
	for _, parts := range q.signals {
		for i := range parts {
			if !yield(&parts[i]) {
				return
			}
		}
	}
}

// SnippetTerm returns a term as the choice of a snippet weighs it, in the pages of a language.
func (q *Query) SnippetTerm(term int, language analysis.Language) snippet.Term {
	t := &q.Terms[term]
	return snippet.Term{ID: term, Weight: t.IDF * Share(language.Set(), t.StopWordIn), StopWord: t.StopWordIn.Has(language)}
}

// nameOf returns what analysis.Key would make of the words' text. Overlapping bigrams become single characters again.
func nameOf(words []query.Word) string {
	var forms []string
	for i, w := range words {
		own := analysis.Forms(w.Form)
		if i > 0 && w.Span.Start < words[i-1].Span.End && len(own) > 0 {
			own = own[1:]
		}
		forms = append(forms, own...)
	}
	return strings.Join(forms, " ")
}

// findPairs pairs each word with the one before it, and across stop words with the last word that is none.
// It returns the node's words in order, less the prefixes and the operands of OR, which are paired among themselves.
func (q *Query) findPairs(node query.Node, languages analysis.Languages) []Placed {
	sequence := q.appendSequence(nil, node, languages)
	lastContent := -1
	for i, word := range sequence {
		if i > 0 {
			q.addPair(sequence[i-1], word)
		}
		if q.Terms[word.Term].StopWordIn&languages != 0 {
			continue
		}
		if lastContent >= 0 && lastContent < i-1 {
			q.addPair(sequence[lastContent], word)
		}
		lastContent = i
	}
	return sequence
}

func (q *Query) appendSequence(sequence []Placed, node query.Node, languages analysis.Languages) []Placed {
	switch n := query.Likeliest(node).(type) {
	case query.Any:
		for _, choice := range n {
			q.findPairs(choice, languages)
		}
	case query.All:
		for _, clause := range n {
			if clause.Occur != query.MustNot {
				sequence = q.appendSequence(sequence, clause.Node, languages)
			}
		}
	default:
		for _, w := range query.Words(n) {
			if !w.Prefix {
				sequence = append(sequence, Placed{q.byKey[w.Key()], int32(w.Position)})
			}
		}
	}
	return sequence
}

func (q *Query) addPair(a, b Placed) {
	pair := [2]Placed{{a.Term, 0}, {b.Term, b.Position - a.Position}}
	if a.Term != b.Term && pair[1].Position < Window && !slices.Contains(q.pairs, pair) {
		q.pairs = append(q.pairs, pair)
	}
}
