package index

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"freshet/index/internal/opensearch"
	"freshet/index/internal/part"
	"freshet/index/internal/remote"
	"freshet/index/query"
	"freshet/internal/page"
)

// fromCluster gives an error the kind that this package promises.
func fromCluster(err error) error {
	if limit, ok := errors.AsType[query.LimitError](err); ok {
		return &LimitError{Reason: string(limit)}
	}
	switch {
	case errors.Is(err, opensearch.ErrTooComplex):
		return &LimitError{Reason: opensearch.ErrTooComplex.Error()}
	case errors.Is(err, opensearch.ErrMissing), errors.Is(err, opensearch.ErrForeign), errors.Is(err, remote.ErrShort):
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}

// clustered is a version on a cluster.
type clustered struct {
	index   *remote.Index
	summary cached[Summary]
	counts  cached[Counts]
}

// cached is something that costs a visit to every page, as it was worked out for one view.
type cached[T any] struct {
	mu    sync.Mutex
	value T
	view  *remote.View
	at    time.Time
}

// cacheAge is how late a cached value may show that a page has expired. Any other change makes a new view.
const cacheAge = 10 * time.Second

func (c *cached[T]) get(v *remote.View, compute func() (T, error)) (T, error) {
	c.mu.Lock()
	value, current := c.value, c.view == v && time.Since(c.at) < cacheAge
	c.mu.Unlock()
	if current {
		return value, nil
	}
	value, err := compute()
	if err != nil {
		return value, fromCluster(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.value, c.view, c.at = value, v, time.Now()
	return value, nil
}

func (c *clustered) Summary(ctx context.Context) (Summary, error) {
	v := c.index.View()
	return c.summary.get(v, func() (Summary, error) {
		pages, changed, counts, err := v.Census(ctx)
		return Summary{pages, changed, ordered(counts)}, err
	})
}

func (c *clustered) Counts(ctx context.Context) (Counts, error) {
	v := c.index.View()
	return c.counts.get(v, func() (Counts, error) {
		counts, err := v.Counts(ctx)
		return ordered(counts), err
	})
}

func ordered(c remote.Counts) Counts {
	return Counts{commonestFirst(c.Sites), commonestFirst(c.Languages), commonestFirst(c.Types)}
}

func (c *clustered) Holds(ctx context.Context, url string) (uint64, bool, error) {
	revision, ok, err := c.index.View().Holds(ctx, url)
	return revision, ok, fromCluster(err)
}

func (c *clustered) Apply(ctx context.Context, changes []page.Change) error {
	err := c.index.Apply(ctx, changes)
	if err != nil && ctx.Err() != nil && !errors.Is(err, ErrUnavailable) {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return fromCluster(err)
}

func (c *clustered) URLs(ctx context.Context) ([]string, error) {
	urls, err := c.index.View().URLs(ctx)
	return urls, fromCluster(err)
}

func (c *clustered) Samples(ctx context.Context, n int) (samples []Sample, err error) {
	cards, err := c.index.View().Unique(ctx, n, func(card remote.Card) bool { return !card.Untitled && findsItself(card.Title) })
	for _, card := range cards {
		samples = append(samples, Sample{card.URL, card.Title})
	}
	return samples, fromCluster(err)
}

func (c *clustered) Queries(ctx context.Context, n int) ([]string, error) {
	// A page lends several queries, since each comes with all its text.
	const maxPages = 100
	texts, err := c.index.View().Texts(ctx, min(n, maxPages))
	if err != nil {
		return nil, fromCluster(err)
	}
	return drawQueries(n, len(texts), func(i int) (string, []part.Passage) { return texts[i].Title, texts[i].Passages })
}

// Warm has the nodes map the index's files and compile what searches run.
func (c *clustered) Warm(ctx context.Context) error {
	const searches = 30
	queries, err := c.Queries(ctx, searches)
	for i := 0; i < len(queries) && err == nil; i++ {
		_, err = c.Search(ctx, Request{Query: queries[i], Counts: i%2 == 0})
		if _, refused := errors.AsType[*LimitError](err); refused {
			err = nil
		}
	}
	return err
}

// Close has nothing to let go of: the connections are the Cluster's.
func (c *clustered) Close() error { return nil }
