// Package engine is what package index asks of the local engine and of OpenSearch.
//
// An engine finds the best pages by their words, under the filters. Package index does the rest for both:
// limits, partial matches, spreading sites, hits, snippets, corrections and suggestions.
//
// Each engine folds duplicates itself, by the groups that package duplicate gave them when they were indexed.
// Done above it, folding could neither count the results nor spare the scoring and fetching of every copy.
// It folds only among the pages that meet the whole query, so a page that a request cannot see never hides its copy.
package engine

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/query"
	"freshet/index/score"
	"freshet/index/snippet"
	"freshet/internal/page"
	"freshet/internal/rights"
)

// Format numbers all that the engines store, and the analysis that made its terms. Raise it when either changes
// after a release. Nothing else is needed: a version of an older format is rebuilt from the store.
const Format = 2

// ErrDamaged marks an index that is not the one that was built.
var ErrDamaged = errors.New("damaged")

// CheckFormat refuses an index that has another format than ours.
func CheckFormat(format int) error {
	if format != Format {
		return fmt.Errorf("it has format %d and this program reads format %d", format, Format)
	}
	return nil
}

// Index is an open index with the changes that were applied to it. It is safe for concurrent use.
type Index interface {
	// View returns the pages as they are now, less the hidden ones. Those count in none of its answers, nor in the weights of words.
	View(hidden *rights.Hidden) View
	// Apply and Hide are as in index.Version.
	Apply(ctx context.Context, changes []page.Change) error
	Hide(changes []page.Change)
	Close() error
}

// Latest returns the change with the highest revision for each URL.
func Latest(changes []page.Change) map[string]page.Change {
	latest := map[string]page.Change{}
	for _, change := range changes {
		if earlier, ok := latest[change.URL]; !ok || change.Revision > earlier.Revision {
			latest[change.URL] = change
		}
	}
	return latest
}

// View is the pages of an index at one moment. A page is visible unless it is removed, expired or a control page.
type View interface {
	Plan(ctx context.Context, q Query) (Plan, error)
	// CountAll returns the number of each query's full matches. It may stop counting once there are many.
	CountAll(ctx context.Context, queries []Query) ([]int, error)
	// MayHold is false only if no page has a form.
	MayHold(form string) bool
	// Languages returns those in which the pages were analyzed.
	Languages() analysis.Languages

	// Completions returns the commonest words with a prefix, as they are spelled, from pages that meet some clauses.
	// Visitors see them, so it and Nearest read only titles and text that may be quoted.
	Completions(ctx context.Context, prefix string, among query.All) ([]Count, error)
	// Nearest returns the commonest word that is at most so many edits from a form, in the pages that meet some clauses, or "".
	Nearest(ctx context.Context, form string, edits int, among query.All) (string, error)

	// These three are as in index.Version.
	Summary(ctx context.Context) (Summary, error)
	Counts(ctx context.Context) (Counts, error)
	Holds(ctx context.Context, url string) (revision uint64, ok bool, err error)
	// Groups returns the URLs of the visible pages in each group of duplicates that has one of some visible pages.
	Groups(ctx context.Context, urls []string) ([][]string, error)
	// UniquePages draws up to n visible pages that accept takes, and that share neither their title nor their group with another.
	UniquePages(ctx context.Context, n int, accept func(*document.Record) bool) ([]*document.Record, error)
	// RandomPages draws up to n visible pages, the same each time.
	RandomPages(ctx context.Context, n int) ([]Page, error)
}

// Page is a page with its text.
type Page struct {
	*document.Record
	Body document.Body
}

// Order is the order of matches.
type Order uint8

// The orders.
const (
	ByScore      Order = iota // then the shorter URL
	ByPublished               // newest first, then as ByScore
	BySearchable              // latest first, then by URL
)

// MaxCompletions is how many completions of a word are worth finding.
const MaxCompletions = 24

// ExactTotal is how far an engine must count before a total may be a lower bound.
const ExactTotal = 1001

// Query is one search.
type Query struct {
	Clauses query.All
	// Among, unless it is nil, holds the URLs of the only pages that can match.
	Among []string
	// Controls lets a plain word find the control pages that have it.
	Controls bool
	// IgnoreAnchors returns the URLs of the pages that match a word only if their own title or text has it. It may be nil.
	IgnoreAnchors func(query.Word) []string

	Order Order
	// The rest says what will be asked of the plan, so that a cluster can answer it all in one request:
	// up to Depth matches, their total, the counts of the full matches, and explanations.
	Depth                  int
	Total, Counts, Explain bool
	// Unranked says that the order and the scores of the matches will not be used.
	Unranked bool
}

// Plan is a query that has been looked up in a view. It is for one goroutine.
type Plan interface {
	// Full returns the pages that meet the whole query.
	Full(ctx context.Context) (Matches, error)
	// Relaxed returns the pages that meet its Must and MustNot clauses. The plain words only add to their scores.
	Relaxed(ctx context.Context) (Matches, error)
	// UnknownWords returns the query's words that no page holds in any form. It leaves out prefixes and alternatives.
	UnknownWords() []query.Word
	// Missing returns the places in the query of the clauses that a partial match lacks.
	Missing(Match) []page.Span
	Explain(Match) []score.Factor
	// Weighed returns the query with the weights of its words.
	Weighed() *score.Query
	// Read calls visit for each of some matches in turn. The text is valid until visit returns.
	Read(ctx context.Context, matches []Match, visit func(i int, text Text) error) error
	// Close lets the next plan use this one's memory.
	Close()
}

// Matches is a set of matching pages, in which each group of duplicates counts once.
type Matches interface {
	// Ranked yields the first page of each group, in the query's order.
	Ranked(ctx context.Context) iter.Seq2[Match, error]
	// Total is exact, or else a lower bound. It is always exact if the query asks for Counts.
	Total(ctx context.Context) (n int, exact bool, err error)
	Counts(ctx context.Context) (Counts, error)
	// Partial returns the pages that lack some of the query's plain words, less the duplicates of these full matches.
	// Total must have been called, and been below the query's Depth.
	Partial(ctx context.Context) (Matches, error)
}

// Match is a page that matches.
type Match struct {
	*document.Record
	Score float32
	// ID is how its plan knows it.
	ID uint64
	// Group is the same for duplicates.
	Group uint64
}

// Text is a page's text, and where the query matches the page.
type Text interface {
	Body() document.Body
	// MaxSnippet belongs with the body, which on a cluster may be of a newer copy than the match.
	MaxSnippet() int
	// Positions returns, in order, those of one of the weighed query's terms.
	Positions(term int) []int32
	Terms() snippet.Terms
}
