package opensearch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/engine"
)

// maxListed is the most documents or values that one search asks for: the cluster's own default limit.
const maxListed = 10_000

// cached is something that costs a visit to every page, as it was computed for one view.
type cached[T any] struct {
	mu    sync.Mutex
	value T
	view  *View
	at    time.Time
}

// cacheAge is how late a cached value may show that a page has expired. Any other change makes a new view.
const cacheAge = 10 * time.Second

func (c *cached[T]) get(v *View, compute func() (T, error)) (T, error) {
	c.mu.Lock()
	value, current := c.value, c.view == v && time.Since(c.at) < cacheAge
	c.mu.Unlock()
	if current {
		return value, nil
	}
	value, err := compute()
	if err != nil {
		return value, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.value, c.view, c.at = value, v, time.Now()
	return value, nil
}

// Summary implements engine.View.
func (v *View) Summary(ctx context.Context) (engine.Summary, error) {
	return v.summary.get(v, func() (engine.Summary, error) {
		aggs, byField := object{}, map[string]map[string]int{}
		for _, field := range append([]string{stateField}, countedFields...) {
			aggs[field], byField[field] = termsAggregation(field, maxListed), map[string]int{}
		}
		answer, err := v.search(ctx, object{"query": v.visible().json(), "size": 0, "track_total_hits": true, "aggs": aggs})
		for field, pages := range byField {
			for _, bucket := range answer.Aggregations[field].Buckets {
				pages[bucket.Key] = bucket.Count
			}
		}
		return engine.Summary{Pages: answer.Hits.Total.Value, Overlay: byField[stateField][fresh], Counts: countsOf(byField)}, err
	})
}

// Languages implements engine.View.
func (v *View) Languages() analysis.Languages { return v.languageSet }

// Holds implements engine.View.
func (v *View) Holds(ctx context.Context, url string) (revision uint64, ok bool, err error) {
	found, err := v.byURL(ctx, []string{url}, v.held())
	stored, ok := found[url]
	return stored.Revision, ok, err
}

// Groups implements engine.View, up to the cluster's limit on one answer.
func (v *View) Groups(ctx context.Context, urls []string) ([][]string, error) {
	pages, err := v.byURL(ctx, urls, v.visible())
	if err != nil || len(pages) == 0 {
		return nil, err
	}
	var wanted []int64
	for _, p := range pages {
		wanted = append(wanted, p.group)
	}
	members, err := v.pages(ctx, searchFor(allOf(oneOf(groupField, wanted...), v.visible()), maxListed))
	groups := map[int64][]string{}
	for _, m := range members {
		groups[m.group] = append(groups[m.group], m.URL)
	}
	return slices.Collect(maps.Values(groups)), err
}

// UniquePages implements engine.View.
func (v *View) UniquePages(ctx context.Context, n int, accept func(*document.Record) bool) (unique []*document.Record, err error) {
	const drawnForEach = 10
	drawn, err := v.pages(ctx, searchFor(randomOrder(v.visible()), min(maxListed, drawnForEach*n), extrasField))
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(slices.DeleteFunc(drawn, func(p storedPage) bool { return !accept(&p.Record) }), max(1, n)) {
		var alike []clause
		for _, p := range some {
			alike = append(alike, allOf(v.visible(), anyOf(oneOf(hashesField, titleHash(p.extras.Fingerprint.Title)), oneOf(groupField, p.group))))
		}
		counts, err := count(ctx, v.client, v.name, alike...)
		if err != nil {
			return nil, err
		}
		for i := range some {
			if counts[i] == 1 {
				unique = append(unique, &some[i].Record)
			}
		}
		if len(unique) >= n {
			return unique[:n], nil
		}
	}
	return unique, nil
}

// RandomPages implements engine.View.
func (v *View) RandomPages(ctx context.Context, n int) ([]engine.Page, error) {
	const most = 100 // each comes with all its text
	drawn, err := v.pages(ctx, searchFor(randomOrder(v.visible()), min(n, most), bodyField))
	pages := make([]engine.Page, len(drawn))
	for i := range drawn {
		pages[i] = engine.Page{Record: &drawn[i].Record, Body: drawn[i].body}
	}
	return pages, err
}
