// Package score defines how pages are ranked. docs/ranking.md gives the formula in words.
//
// A page's score is the sum of some parts, multiplied by the page's boost. A part is a weight times the strength
// of a Feature, which is something that an engine can measure. The engines, their upper bounds and explanations
// all work from a Query's parts and from Boost, so a new signal is a row in one of the two tables in this file.
package score

import (
	"fmt"

	"freshet/index/internal/document"
)

// signals make the parts of a query's score.
var signals = []func(*Query) []Part{wordSignal, nameSignal, proximitySignal, quotationSignal}

// boosts multiply a page's score whatever the query. Each must be above zero.
var boosts = [...]struct {
	label  string
	factor func(*document.Record) float32
	detail func(*document.Record) string
}{
	{
		"links",
		func(r *document.Record) float32 { return 1 + 0.1*r.PageRank },
		func(r *document.Record) string { return fmt.Sprintf("link score %.2f of 1", r.PageRank) },
	},
	{
		"list of links",
		listFactor,
		func(r *document.Record) string {
			return fmt.Sprintf("%d%% of its text is links to other pages", r.Linked)
		},
	},
}

// listFactor puts indexes and tables of contents after the pages that they list. It begins to fall only
// where most of the text is links, since a page of reference may well link every other word.
func listFactor(r *document.Record) float32 {
	const from, to, loss = 55, 85, 0.5
	return 1 - loss*float32(min(max(r.Linked, from), to)-from)/(to-from)
}

// wordSignal is BM25F. A query of filters alone scores 1 instead, so that the boosts order its hits.
func wordSignal(q *Query) []Part {
	if len(q.Terms) == 0 {
		return []Part{{Feature: Always, Weight: 1, Label: "filters", Detail: "the query has no words"}}
	}
	parts := make([]Part, len(q.Terms))
	for i, t := range q.Terms {
		parts[i] = Part{Feature: Word, Term: i, Weight: t.Weight, StopWordIn: t.StopWordIn, Label: "word"}
	}
	return parts
}

func nameSignal(q *Query) []Part {
	if q.Name == "" {
		return nil
	}
	return []Part{{Feature: Name, Weight: 0.9, Relative: true, Label: "name", Detail: "its title, a section, its address or links to it give the page this name"}}
}

// proximitySignal gives each pair of neighbours the weight of its commoner word.
func proximitySignal(q *Query) []Part {
	parts := make([]Part, len(q.pairs))
	for i := range q.pairs {
		a, b := &q.Terms[q.pairs[i][0].Term], &q.Terms[q.pairs[i][1].Term]
		parts[i] = Part{
			Feature: Pair, Words: q.pairs[i][:], Weight: min(a.IDF, b.IDF), StopWordIn: a.StopWordIn | b.StopWordIn,
			Label: "proximity", Detail: "neighbours in the query stand close together",
		}
	}
	return parts
}

func quotationSignal(q *Query) []Part {
	const minWords = 4
	if len(q.sequence) < minWords {
		return nil
	}
	return []Part{{Feature: Phrase, Words: q.sequence, Weight: 0.6, Relative: true, Label: "quotation", Detail: "the page holds the query word for word"}}
}
