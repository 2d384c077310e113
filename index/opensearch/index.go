package opensearch

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"freshet/index/analysis"
	"freshet/index/internal/engine"
	"freshet/index/opensearch/client"
	"freshet/index/score"
	"freshet/internal/rights"
)

// Index implements engine.Index. It holds nothing that grows with the index.
type Index struct {
	client   *client.Client
	name     string
	averages score.Averages
	all      statistics
	visitors rights.Cache[*statistics]

	writing chan struct{} // holds a token while changes are written
	// unconfirmed holds the URLs whose writes failed. Some copies of their shard may have the change and others not, so it is sent again.
	unconfirmed map[string]bool

	mu sync.Mutex
	// hidden holds the revisions of the removals that the cluster may not have yet, by document.
	hidden map[string]uint64
	view   *View
}

// View implements engine.View. It is what this process knows of the index: the pages themselves may change under it.
type View struct {
	*Index
	// languages are those of the pages, the commonest first, and languageSet holds the same.
	languages   []analysis.Language
	languageSet analysis.Languages
	hidden      []string

	// forbidden matches the pages that the visitor may not see, and statistics leaves them out.
	forbidden []clause
	*statistics
	// limited holds the views that are made of this one.
	limited *rights.Cache[*View]
}

// statistics is what costs the cluster much to count.
type statistics struct {
	docFreqs docFreqCache
	summary  cached[engine.Summary]
	counts   cached[engine.Counts]
}

// Open checks that an index is ours, has our format and has lost nothing.
func Open(ctx context.Context, c *client.Client, name string) (*Index, error) {
	about, err := c.Metadata(ctx, name)
	if err != nil {
		return nil, err
	}
	var m metadata
	if err := json.Unmarshal(about, &m); err != nil {
		return nil, fmt.Errorf("%w: its metadata is unreadable", engine.ErrDamaged)
	}
	if err := engine.CheckFormat(m.Format); err != nil {
		return nil, err
	}
	x := &Index{client: c, name: name, averages: m.Averages, writing: make(chan struct{}, 1), unconfirmed: map[string]bool{}, hidden: map[string]uint64{}}
	x.view = &View{Index: x, statistics: &x.all, limited: new(rights.Cache[*View])}
	all, err := x.search(ctx, object{"size": 0, "track_total_hits": true, "aggs": object{analyzedAsField: termsAggregation(analyzedAsField, analysis.NumLanguages)}})
	if err != nil {
		return nil, err
	}
	// A removed page leaves a tombstone, so the number never falls.
	if held := all.Hits.Total.Value; held < m.Pages {
		return nil, fmt.Errorf("%w: it has lost pages: %d of %d are left", engine.ErrDamaged, held, m.Pages)
	}
	for _, bucket := range all.Aggregations[analyzedAsField].Buckets {
		if number, err := strconv.Atoi(bucket.Key); err == nil {
			x.addLanguage(analysis.Language(number))
		}
	}
	return x, nil
}

// View implements engine.Index. There is a new one after each change.
func (x *Index) View(hidden *rights.Hidden) engine.View {
	v := x.current()
	if hidden == nil {
		return v
	}
	return v.limited.Get(hidden, func() *View {
		limited := *v
		limited.forbidden, limited.statistics = forbidden(hidden), x.visitors.Get(hidden, func() *statistics { return new(statistics) })
		return &limited
	})
}

func (x *Index) current() *View {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.view
}

// Close implements engine.Index. The connections belong to the client.
func (x *Index) Close() error { return nil }

// update replaces the view by a changed copy. change may also change x.hidden.
func (x *Index) update(change func(*View)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	v := *x.view
	v.limited = new(rights.Cache[*View])
	if change(&v); len(x.hidden)+len(v.hidden) > 0 {
		v.hidden = slices.Collect(maps.Keys(x.hidden))
	}
	x.view = &v
}

// addLanguage takes note of a language that a page has.
func (x *Index) addLanguage(l analysis.Language) {
	if !x.current().languageSet.Has(l) {
		x.update(func(v *View) { v.languages, v.languageSet = append(slices.Clip(v.languages), l), v.languageSet|l.Set() })
	}
}

// available matches the documents of a clause, less those that have expired, are hidden or are forbidden.
func (v *View) available(c clause) clause {
	b := boolQuery{filter: []clause{c}, mustNot: append([]clause{compared(expiresField, "lte", time.Now().UnixMilli())}, v.forbidden...)}
	if len(v.hidden) > 0 {
		b.mustNot = append(b.mustNot, withIDs(v.hidden))
	}
	return b.clause()
}

// visible matches the pages that a search may find, and the control pages of some forms.
func (v *View) visible(controls ...string) clause { return v.available(inState(controls...)) }

func inState(controls ...string) clause {
	states := []string{built, fresh}
	for _, form := range controls {
		states = append(states, formTerm(form))
	}
	return oneOf(stateField, states...)
}

// held matches the visible pages, and all the control pages.
func (v *View) held() clause { return v.available(newClause("exists", object{"field": stateField}, 1)) }

func (x *Index) search(ctx context.Context, search object) (client.Answer, error) {
	return x.client.Search(ctx, x.name, search)
}

func (x *Index) pages(ctx context.Context, search object) ([]storedPage, error) {
	answer, err := x.search(ctx, search)
	if err != nil {
		return nil, err
	}
	return pagesOf(answer)
}

// byURL returns those documents of some URLs that a clause matches.
func (x *Index) byURL(ctx context.Context, urls []string, c clause, stored ...string) (map[string]storedPage, error) {
	if len(urls) == 0 {
		return nil, nil
	}
	pages, err := x.pages(ctx, searchFor(allOf(withIDs(idsOf(urls)), c), len(urls), stored...))
	found := make(map[string]storedPage, len(pages))
	for _, e := range pages {
		found[e.URL] = e
	}
	return found, err
}

func termsAggregation(field string, n int) object {
	return object{"terms": object{"field": field, "size": n}}
}
