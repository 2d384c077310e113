package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"freshet/index/analysis"
	"freshet/index/internal/opensearch"
	"freshet/index/internal/part"
)

// ErrShort marks an index that has lost pages.
var ErrShort = errors.New("it has lost pages")

// Index is an open index. It is safe for concurrent use, and holds nothing that grows with the index.
type Index struct {
	client   *opensearch.Client
	name     string
	averages part.Averages
	holders  holderCache

	writing chan struct{} // holds a token while changes are written
	// doubted holds the URLs whose writes failed, so that one copy of a shard may show what another does not.
	doubted map[string]bool

	mu sync.Mutex
	// hidden holds the revisions of the removals that the cluster may not have yet, by document.
	hidden map[string]uint64
	view   *View
}

// View is what an index is known to show. One search uses one view.
type View struct {
	*Index
	// languages are those of the pages, the commonest first, and spoken is their set.
	languages []analysis.Language
	spoken    analysis.Languages
	hidden    []string
}

// Open checks that an index is ours, has our format and has lost nothing.
func Open(ctx context.Context, c *opensearch.Client, name string) (*Index, error) {
	about, err := c.Facts(ctx, name)
	if err != nil {
		return nil, err
	}
	var f facts
	if err := json.Unmarshal(about, &f); err != nil || f.Format != format || f.PartFormat != part.Format {
		return nil, fmt.Errorf("it has format %d.%d and this program reads format %d.%d; use the Freshet that built it, or build a new version",
			f.Format, f.PartFormat, format, part.Format)
	}
	x := &Index{client: c, name: name, averages: f.Averages, writing: make(chan struct{}, 1), doubted: map[string]bool{}, hidden: map[string]uint64{}}
	x.view = &View{Index: x}
	all, err := x.one(ctx, object{"size": 0, "track_total_hits": true, "aggs": object{grammarField: commonest(grammarField, analysis.NumLanguages)}})
	if err != nil {
		return nil, err
	}
	// A removed page leaves a tombstone, so the number never falls.
	if held := all.Hits.Total.Value; held < f.Pages {
		return nil, fmt.Errorf("%w: %d of %d are left", ErrShort, held, f.Pages)
	}
	for _, bucket := range all.Aggregations[grammarField].Buckets {
		if number, err := strconv.Atoi(bucket.Key); err == nil {
			x.learn(analysis.Language(number))
		}
	}
	return x, nil
}

// View returns the present view. There is a new one after each change.
func (x *Index) View() *View {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.view
}

// amend replaces the view by a changed copy. change may also change x.hidden.
func (x *Index) amend(change func(*View)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	v := *x.view
	if change(&v); len(x.hidden)+len(v.hidden) > 0 {
		v.hidden = slices.Collect(maps.Keys(x.hidden))
	}
	x.view = &v
}

// learn takes note of a language that a page has.
func (x *Index) learn(l analysis.Language) {
	if !x.View().spoken.Has(l) {
		x.amend(func(v *View) { v.languages, v.spoken = append(slices.Clip(v.languages), l), v.spoken|l.Set() })
	}
}

// available matches the documents of a clause, less those that have expired or are hidden.
func (v *View) available(c clause) clause {
	b := boolean{filter: []clause{c}, mustNot: []clause{compared(untilField, "lte", time.Now().UnixMilli())}}
	if len(v.hidden) > 0 {
		b.mustNot = append(b.mustNot, withIDs(v.hidden))
	}
	return b.clause()
}

// showing matches the pages that a search may find, and the control pages of some forms.
func (v *View) showing(controls ...string) clause { return v.available(inState(controls...)) }

func inState(controls ...string) clause {
	states := []string{built, fresh}
	for _, form := range controls {
		states = append(states, formTerm(form))
	}
	return oneOf(stateField, states...)
}

// held matches the pages that are showing, and all the control pages.
func (v *View) held() clause { return v.available(clause{"exists", object{"field": stateField}, 1}) }

func (x *Index) one(ctx context.Context, search object) (opensearch.Answer, error) {
	return x.client.Search(ctx, x.name, search)
}

func (x *Index) entries(ctx context.Context, search object) ([]entry, error) {
	answer, err := x.one(ctx, search)
	if err != nil {
		return nil, err
	}
	return entriesOf(answer)
}

// byURL returns those documents of some URLs that a clause matches.
func (x *Index) byURL(ctx context.Context, urls []string, c clause, stored ...string) (map[string]entry, error) {
	if len(urls) == 0 {
		return nil, nil
	}
	ids := make([]string, len(urls))
	for i, url := range urls {
		ids[i] = idOf(url)
	}
	entries, err := x.entries(ctx, cardsOf(allOf(withIDs(ids), c), len(ids), stored...))
	found := make(map[string]entry, len(entries))
	for _, e := range entries {
		found[e.URL] = e
	}
	return found, err
}

func commonest(field string, n int) object { return object{"terms": object{"field": field, "size": n}} }
