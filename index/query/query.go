// Package query reads the query language. What is not an operator is words.
// Its errors never quote the query.
package query

import (
	"errors"
	"fmt"
	"time"

	"freshet/index/analysis"
	"freshet/internal/i18n"
	"freshet/internal/page"
)

// The limits of one query.
const (
	MaxLength  = 4000 // characters
	MaxTerms   = 1024 // different words
	MaxFilters = 64
	MaxNesting = 32 // parentheses inside each other
)

// LimitError refuses a request that is past one of the documented limits, or has a mistyped filter. It never quotes the query.
type LimitError struct {
	Reason i18n.Message
}

// Limit returns a *LimitError with a message.
func Limit(code string, args ...any) error { return &LimitError{i18n.New(code, args...)} }

// Limitf returns one in English, for a request that only a program can make.
func Limitf(format string, args ...any) error {
	return &LimitError{i18n.Plain(fmt.Sprintf(format, args...))}
}

func (e *LimitError) Error() string { return e.Reason.String() }

// IsLimit reports whether an error is a *LimitError.
func IsLimit(err error) bool {
	_, ok := errors.AsType[*LimitError](err)
	return ok
}

// Node is a condition on a page: a Word, Phrase, Filter, All or Any.
type Node interface{ node() }

// Word matches the pages that hold it, in any inflection unless it is Exact or a Prefix.
type Word struct {
	// Form and Spelling are the word after analysis.Fold and analysis.Spelling.
	Form, Spelling string
	// Written is the word as it was typed.
	Written string
	// Span is where the word stands in the query, and Position how many words stand before it.
	Span     page.Span
	Position int

	Exact, Prefix, InTitle, Quoted bool
	// Alternative marks a word that was not typed: a Synonym, or a less likely ending of an unfinished query.
	// It finds pages, but counts for less in their scores.
	Alternative, Synonym bool
	// Loose makes it also match what analysis.Loose describes. Respelled marks a Synonym that is typed words, joined or split.
	Loose, Respelled bool
	// InSentence marks a Loose word of a long query. There, English forms such as given and found add more noise than matches.
	InSentence bool
}

// Stems returns the stems by which the word matches other forms than its own.
func (w Word) Stems() []analysis.Stem {
	if w.Exact || w.Prefix {
		return nil
	}
	return analysis.Stems(w.Spelling, analysis.AllLanguages)
}

// Loosely returns what the word matches beside its form and its stems, in the pages of some languages.
func (w Word) Loosely(languages analysis.Languages) analysis.Loose {
	if !w.Loose {
		return analysis.Loose{}
	}
	loose := analysis.NewLoose(w.Spelling, languages)
	if w.InSentence {
		loose.DropEnglish()
	}
	return loose
}

// WordKey is equal for words that have the same postings.
type WordKey struct {
	spelling                         string
	exact, prefix, loose, inSentence bool
}

// Key returns the word's key.
func (w Word) Key() WordKey { return WordKey{w.Spelling, w.Exact, w.Prefix, w.Loose, w.InSentence} }

// StopWordIn returns the languages in which the word is a stop word.
func (w Word) StopWordIn() analysis.Languages {
	if w.Prefix {
		return 0
	}
	return analysis.StopWordIn(w.Form)
}

// OnlyStopWordsIn returns the languages in which every one of some words is a stop word.
// There a query such as "The Who" has nothing else to go by, so its words count as ordinary ones.
func OnlyStopWordsIn(words []Word) analysis.Languages {
	languages := analysis.AllLanguages
	for i := 0; i < len(words) && languages != 0; i++ {
		languages &= words[i].StopWordIn()
	}
	return languages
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

	Collection Operator = "collection"
	// Address matches the page at one URL. No query can name it.
	Address Operator = "address"
)

// Filter matches pages by what is known about them, and adds nothing to their scores.
type Filter struct {
	Operator Operator
	// Value is in normal form. For Site and Link it is the host, and Path is the rest of the address.
	Value, Path string
	Time        time.Time // for After and Before
}

// Occur says whether a matching page must meet a clause.
type Occur uint8

// The kinds of clause.
const (
	Should  Occur = iota // a plain word: a full match has it, and a partial match may lack it
	Must                 // +a, a quoted phrase, an operator
	MustNot              // -a
)

// Clause is one part of an All.
type Clause struct {
	Node  Node
	Occur Occur
	Span  page.Span
	// Substitutes are other ways to meet the clause: respellings, synonyms, and then pinned pages.
	Substitutes []Substitute

	fromQuotes bool // it is a Must only because it stands in quotes
}

// Substitute is a node that meets a clause in place of the clause's own, for the pages in some languages.
type Substitute struct {
	Node Node
	In   analysis.Languages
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

// Words returns the words that a matching page may hold, in order: all but the excluded ones.
func Words(node Node) []Word {
	if phrase, ok := node.(Phrase); ok {
		return phrase.Words
	}
	return appendWords(nil, node)
}

func appendWords(words []Word, node Node) []Word {
	switch n := node.(type) {
	case Word:
		words = append(words, n)
	case Phrase:
		words = append(words, n.Words...)
	case Any:
		for _, choice := range n {
			words = appendWords(words, choice)
		}
	case All:
		for _, clause := range n {
			if clause.Occur != MustNot {
				words = appendWords(words, clause.Node)
			}
			for _, substitute := range clause.Substitutes {
				words = appendWords(words, substitute.Node)
			}
		}
	}
	return words
}
