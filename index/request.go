package index

import (
	"errors"
	"time"

	"freshet/index/query"
	"freshet/internal/page"
)

// The limits of a Request.
const (
	MaxLimit       = 1000
	MaxDepth       = 1000            // Offset and Limit together
	MaxQueryLength = query.MaxLength // in characters
)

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

	// NoControls leaves out a control page even if the query has its word.
	NoControls bool `json:"no_controls,omitempty"`
	NoSnippets bool `json:"no_snippets,omitempty"`
	// NoTotal is for a caller that shows only the hits. The total may then be a lower bound, and there is no correction.
	NoTotal bool `json:"no_total,omitempty"`
	// Counts asks for the filter counts and an exact total, which cost a visit to every match.
	Counts  bool `json:"counts,omitempty"`
	Explain bool `json:"explain,omitempty"`
	// Spread keeps one site from crowding out the others that match; see Hit.MoreFromSite.
	Spread bool `json:"spread,omitempty"`

	// CopiesOf asks, in place of a search, for the duplicates of the pages at these URLs; see Result.Copies.
	CopiesOf []string `json:"copies_of,omitempty"`
}

// Result is the answer to a Request.
type Result struct {
	Version string `json:"version"`
	// Total counts the full matches, and PartialTotal the partial ones that follow if those are few.
	Total        int `json:"total"`
	PartialTotal int `json:"partial_total"`
	// A total is a lower bound if the search stopped counting at a limit, or was asked for no total.
	TotalIsLowerBound   bool  `json:"total_is_lower_bound"`
	PartialIsLowerBound bool  `json:"partial_is_lower_bound"`
	Hits                []Hit `json:"hits"`
	// Correction is a query to offer as "did you mean". It finds something under the request's filter, and is never applied.
	Correction string `json:"correction,omitempty"`
	// ReadAsWords lists the parts of the query that look like filters but are none, such as after:lunch.
	ReadAsWords []string `json:"read_as_words,omitempty"`
	// Counts gives, for each value among the full matches, the Total of this search with that value as one more filter.
	Counts *Counts `json:"counts,omitempty"`

	// Copies has a sorted list of URLs for each group of duplicates that holds a page of Request.CopiesOf.
	Copies [][]string `json:"copies,omitempty"`
}

// Listed is the length of the whole list of hits: the full matches, then the partial ones.
func (r Result) Listed() int { return r.Total + r.PartialTotal }

// Hit is one page of a Result. Every text is plain; the marks say where the query matched.
type Hit struct {
	URL          string      `json:"url"`
	Title        string      `json:"title"`
	TitleMarks   []page.Span `json:"title_marks,omitempty"`
	Snippet      string      `json:"snippet"`
	SnippetMarks []page.Span `json:"snippet_marks,omitempty"`
	// Site is the host, with its port if the URL has one: what site: takes.
	Site      string    `json:"site"`
	Lang      string    `json:"lang,omitempty"`
	Type      page.Type `json:"type"`
	Published time.Time `json:"published,omitzero"`
	Seen      time.Time `json:"seen,omitzero"`
	// Searchable is when the page first became so.
	Searchable time.Time `json:"searchable,omitzero"`
	Score      float64   `json:"score"`
	// Missing lists the query's words that a partial match lacks.
	Missing []string `json:"missing,omitempty"`
	// MoreFromSite is set where Spread moved further hits of this site down.
	MoreFromSite bool     `json:"more_from_site,omitempty"`
	Explanation  []Factor `json:"explanation,omitempty"`
}

// Factor is one part of a hit's score.
type Factor struct {
	Name   string  `json:"name"`
	Value  float64 `json:"value"`
	Detail string  `json:"detail,omitempty"`
}

// Counts has a number for each value of the filters, the largest first.
type Counts struct {
	Sites     []Count `json:"sites"`
	Languages []Count `json:"languages"`
	Types     []Count `json:"types"`
}

// Count is the number of pages with one value.
type Count struct {
	Value string `json:"value"`
	Pages int    `json:"pages"`
}

// Summary says what a searcher would find now: its version with the overlay, less the removals.
type Summary struct {
	Pages int `json:"pages"`
	// Overlay is how many of the pages came by the change log.
	Overlay int `json:"overlay"`
	// Counts has every page, duplicates too, under its own host. Version.Counts has the numbers to show beside a link.
	Counts Counts `json:"counts"`
}

// Sample is a page that a search for its own title must find.
type Sample struct {
	URL   string `json:"url"`
	Title string `json:"title"`
}

// LimitError refuses a request that is past one of the documented limits, or has a mistyped filter. It never quotes the query.
type LimitError struct {
	Reason string
}

func (e *LimitError) Error() string { return e.Reason }

// Narrow returns one query that matches what a Request's Query matches under its Filter. Its error is a *LimitError.
func Narrow(text, filter string) (string, error) {
	narrowed, err := query.Narrow(text, filter)
	if err != nil {
		return "", &LimitError{Reason: err.Error()}
	}
	return narrowed, nil
}

// ErrNoVersion is the answer to a search before the first release.
var ErrNoVersion = errors.New("no version has been released yet")
