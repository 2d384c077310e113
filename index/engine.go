package index

import (
	"context"

	"freshet/index/internal/opensearch"
	"freshet/internal/page"
)

// Version is an open version, whichever engine holds it: a *Searcher, or what Cluster.Open returns.
// It is safe for concurrent use. On a cluster any method may fail with ErrUnavailable.
type Version interface {
	// Search answers a request. Past a limit it returns a *LimitError.
	Search(ctx context.Context, r Request) (Result, error)
	// Suggest returns queries that go on from what was typed: first completions of its last word,
	// then titles that hold its words. Each finds a page under the filter, which is as in a Request.
	Suggest(ctx context.Context, typed, filter string, limit int) ([]string, error)
	// Summary counts the pages now showing: duplicates too, but not control pages.
	Summary(ctx context.Context) (Summary, error)
	// Counts gives, for each value of a filter, the total of a search for that value alone. It costs more than Summary.
	Counts(ctx context.Context) (Counts, error)
	// Holds returns the revision of a page that URLs would list.
	Holds(ctx context.Context, url string) (revision uint64, ok bool, err error)
	// Apply makes changes searchable. They may come twice, in any order, and from several processes.
	// After ErrUnavailable the removals among them hold all the same, even if ctx had ended before
	// the call, and the caller must apply them again later.
	Apply(ctx context.Context, changes []page.Change) error

	// Warm loads what the first searches would. It and the next three serve the gates.
	Warm(ctx context.Context) error
	// URLs lists every page now showing, duplicates and control pages included.
	URLs(ctx context.Context) ([]string, error)
	// Samples returns up to n pages, spread over the index, whose titles are theirs alone and read as
	// plain words. Pages with a duplicate are left out, since the other copy may be the one shown.
	Samples(ctx context.Context, n int) ([]Sample, error)
	// Queries returns up to n queries of varied kinds, drawn from the pages' own words.
	Queries(ctx context.Context, n int) ([]string, error)

	Close() error
}

// ErrUnavailable marks a cluster that is unreachable, red, read-only or overloaded, or that refuses our
// password. The error says which. Nothing is wrong with the version, and the call may be made again later.
var ErrUnavailable = opensearch.ErrUnavailable
