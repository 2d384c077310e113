package index

import (
	"cmp"
	"slices"

	"freshet/index/internal/engine"
	"freshet/index/query"
	"freshet/internal/rights"
)

// The limits of a Request.
const (
	MaxLimit       = 1000
	MaxDepth       = 1000            // Offset and Limit together
	MaxQueryLength = query.MaxLength // in characters
)

// AnyCollection, as the value of collection:, searches every page whatever the default collections are.
const AnyCollection = query.AnyCollection

// Sort is the order of the hits.
type Sort string

// The orders that a search may ask for.
const (
	ByRelevance Sort = ""
	ByDate      Sort = "date" // newest publication date first, undated pages last
	// ByNews puts first the pages that most recently became searchable. It lists full matches only, and no control pages.
	ByNews Sort = "news"
)

// Request is one search.
type Request struct {
	// Query is in the query language. Filters are its operators: site:, lang:, after: and so on.
	Query string `json:"query"`
	// Filter holds more operators, which every hit must meet whatever Query says.
	Filter string `json:"filter,omitempty"`
	// Limit is the most hits to return; 0 asks for ten.
	Limit  int  `json:"limit"`
	Offset int  `json:"offset"`
	Sort   Sort `json:"sort,omitempty"`

	// ReaderLanguage is a language tag. Of pages that match about as well, those in it come first.
	ReaderLanguage string `json:"reader_language,omitempty"`

	// Prefix takes the last word as unfinished, unless a space or punctuation follows it.
	Prefix bool `json:"prefix,omitempty"`
	// Correct answers for the correction of a query that has no full match; see Result.Corrected.
	Correct bool `json:"correct,omitempty"`
	// NoControls leaves out a control page even if the query has its word.
	NoControls bool `json:"no_controls,omitempty"`
	NoSnippets bool `json:"no_snippets,omitempty"`
	// NoTotal is for a caller that shows only the hits. The total may then be a lower bound, and there is no correction.
	NoTotal bool `json:"no_total,omitempty"`
	// Counts asks for the filter counts and an exact total, for which every page that may have a phrase is read.
	Counts  bool `json:"counts,omitempty"`
	Explain bool `json:"explain,omitempty"`
	// WordsOnly leaves meaning out of a search.
	WordsOnly bool `json:"words_only,omitempty"`
	// Spread keeps one site from crowding out the others that match; see Hit.MoreFromSite.
	Spread bool `json:"spread,omitempty"`

	// Curation is set by whoever serves the version, unless the request is Uncurated.
	Curation  *Curation `json:"-"`
	Uncurated bool      `json:"uncurated,omitempty"`
	// Hidden is set in the same way. Its pages do not exist for the request.
	Hidden *rights.Hidden `json:"-"`
	// anyCollection lifts the collections of Filter, and the default ones.
	anyCollection bool
	// stripped holds the options that have lost their minus in Query, and command is Query as a command, if it has options.
	stripped []string
	command  *command
	// pinKey is the PinKey of the query as it was typed, if that has a word with a minus.
	pinKey string

	// CopiesOf asks, in place of a search, for the duplicates of the pages at these URLs; see Result.Copies.
	CopiesOf []string `json:"copies_of,omitempty"`
}

// Result is the answer to a Request.
type Result struct {
	Version string `json:"version"`
	// Total counts the full matches, and PartialTotal the partial ones that follow if those are few.
	Total        int `json:"total"`
	PartialTotal int `json:"partial_total"`
	// MeaningTotal counts the pages that are listed for their meaning alone.
	MeaningTotal int `json:"meaning_total,omitempty"`
	// A total is a lower bound if the search stopped counting at a limit, or was asked for no total.
	TotalIsLowerBound   bool  `json:"total_is_lower_bound"`
	PartialIsLowerBound bool  `json:"partial_is_lower_bound"`
	Hits                []Hit `json:"hits"`
	// Correction is a query to offer as "did you mean". It finds something under the request's filter.
	Correction string `json:"correction,omitempty"`
	// Corrected is the query that this result answers, if Request.Correct put it in the place of the one that was asked.
	Corrected string `json:"corrected,omitempty"`
	// DefaultCollections are those of the request's Curation.
	DefaultCollections []string `json:"default_collections,omitempty"`
	// ReadAsWords lists the parts of the query that look like filters but are none, such as after:lunch.
	ReadAsWords []string `json:"read_as_words,omitempty"`
	// Excluded lists the first words and phrases that the query leaves out with a minus.
	Excluded []Excluded `json:"excluded,omitempty"`
	// Counts gives, for each value among the full matches, the Total of this search with that value as one more filter.
	// A collection is counted in place of those of the request's Filter, or of the default ones.
	Counts *Counts `json:"counts,omitempty"`

	// Copies has a sorted list of URLs for each group of duplicates that holds a page of Request.CopiesOf.
	Copies [][]string `json:"copies,omitempty"`
}

// Listed is the length of the whole list of hits.
func (r Result) Listed() int { return r.ByWords() + r.MeaningTotal }

// ByWords is the number of full and partial matches.
func (r Result) ByWords() int { return r.Total + r.PartialTotal }

// These come from the engines.
type (
	// Summary says what a search would find now.
	Summary = engine.Summary
	// Counts has a number for each value of the filters, the largest first.
	Counts = engine.Counts
	// Count is the number of pages with one value.
	Count = engine.Count
	// LimitError refuses a request that is past one of the documented limits, or has a mistyped filter. It never quotes the query.
	LimitError = query.LimitError
)

// parse fills in the default limit, checks the limits, and returns the query, narrowed by its filter and the default collections.
func (r *Request) parse() (query.All, error) {
	const defaultLimit = 10
	r.Limit = cmp.Or(r.Limit, min(defaultLimit, max(1, MaxDepth-r.Offset)))
	switch {
	case r.Limit < 0 || r.Limit > MaxLimit:
		return nil, query.Limitf("limit must be between 1 and %d", MaxLimit)
	case r.Offset < 0:
		return nil, query.Limitf("offset must not be negative")
	case r.Offset > MaxDepth-r.Limit:
		return nil, query.Limitf("only the first %d results can be shown; narrow the search", MaxDepth)
	case r.Sort != ByRelevance && r.Sort != ByDate && r.Sort != ByNews:
		return nil, query.Limitf("sort must be empty, %q or %q", ByDate, ByNews)
	}
	q, err := query.Parse(r.Query)
	if err != nil {
		return nil, err
	}
	filter, err := query.ParseFilter(r.Filter)
	switch {
	case err != nil || len(q)+len(filter) == 0:
		return nil, err
	case r.anyCollection:
		return append(append(q, slices.DeleteFunc(filter, query.Clause.ChoosesCollections)...), query.InCollections(query.AnyCollection)), nil
	}
	return r.Curation.scoped(append(q, filter...)), nil
}

// Narrow returns one query that matches what a Request's Query matches under its Filter. Its error is a *LimitError.
func Narrow(text, filter string) (string, error) { return query.Narrow(text, filter) }
