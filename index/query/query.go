// Package query reads the query language. What is not an operator is words.
// Its errors never quote the query.
package query

import (
	"time"

	"freshet/index/analysis"
	"freshet/internal/page"
)

// The limits of one query.
const (
	MaxLength  = 4000 // characters
	MaxTerms   = 1024 // different words
	MaxFilters = 64
	MaxNesting = 32 // parentheses inside each other
)

// LimitError names the limit that a query is past, or the filter that it has mistyped.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// Node is a condition on a page: a Word, Phrase, Filter, All or Any.
type Node interface{ node() }

// Word matches the pages that hold it, in any inflection unless it is Exact or a Prefix.
type Word struct {
	Form, Spelling string
	// Span is where the word stands in the query, and Position how many words stand before it.
	Span     page.Span
	Position int

	Exact, Prefix, InTitle bool
}

// Stems returns the stems by which the word matches other forms than its own.
func (w Word) Stems() []analysis.Stem {
	if w.Exact || w.Prefix {
		return nil
	}
	return analysis.Stems(w.Spelling, analysis.AllLanguages)
}

// Phrase matches the pages that hold its words as far apart as their positions are.
type Phrase struct {
	Words   []Word
	InTitle bool
}

// Operator is the name of a filter.
type Operator string

// The filters.
const (
	Site     Operator = "site"
	InURL    Operator = "inurl"
	Link     Operator = "link"
	Lang     Operator = "lang"
	FileType Operator = "filetype"
	After    Operator = "after"
	Before   Operator = "before"
)

// Filter matches pages by what is known about them, and adds nothing to their scores.
type Filter struct {
	Operator Operator
	// Value is in normal form. For Site and Link it is the host, and Path is the rest of the address.
	Value, Path string
	Time        time.Time // for After and Before
}

// Need says how much a clause matters.
type Need uint8

// The needs of clauses.
const (
	Wanted   Need = iota // a partial match may lack it, if it stands at the top of the query
	Required             // +a, a quoted phrase, an operator
	Excluded             // -a
)

// Clause is one part of an All.
type Clause struct {
	Node Node
	Need Need
	Span page.Span

	quotation bool // required only by its quotes
}

// All matches the pages that meet each of its clauses.
type All []Clause

// Any matches the pages that one of its nodes matches.
type Any []Node

func (Word) node()   {}
func (Phrase) node() {}
func (Filter) node() {}
func (All) node()    {}
func (Any) node()    {}

// Words returns the words that a match is meant to hold, in order: all but the excluded ones.
func Words(node Node) []Word {
	var words []Word
	switch n := node.(type) {
	case Word:
		return []Word{n}
	case Phrase:
		return n.Words
	case Any:
		for _, choice := range n {
			words = append(words, Words(choice)...)
		}
	case All:
		for _, clause := range n {
			if clause.Need != Excluded {
				words = append(words, Words(clause.Node)...)
			}
		}
	}
	return words
}
