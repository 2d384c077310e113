package remote

import (
	"context"
	"encoding/json"
	"slices"

	"freshet/index/internal/part"
)

// maxListed is the most documents or values that one search asks for: the cluster's own default limit.
const maxListed = 10_000

// Census counts the showing pages, and those of them that came by the change log.
func (v *View) Census(ctx context.Context) (pages, changed int, counts Counts, err error) {
	aggs := object{}
	for _, field := range []string{stateField, siteField, langField, typeField} {
		aggs[field] = commonest(field, maxListed)
	}
	answer, err := v.one(ctx, object{"query": v.showing().json(), "size": 0, "track_total_hits": true, "aggs": aggs})
	for _, state := range answer.Aggregations[stateField].Buckets {
		if state.Key == fresh {
			changed = state.Count
		}
	}
	by := func(field string) map[string]int {
		pages := map[string]int{}
		for _, bucket := range answer.Aggregations[field].Buckets {
			pages[bucket.Key] = bucket.Count
		}
		return pages
	}
	return answer.Hits.Total.Value, changed, Counts{by(siteField), by(langField), by(typeField)}, err
}

// Holds returns the revision of a page that is showing, or of a control page.
func (v *View) Holds(ctx context.Context, url string) (revision uint64, ok bool, err error) {
	found, err := v.byURL(ctx, []string{url}, v.held())
	e, ok := found[url]
	return e.Revision, ok, err
}

// URLs lists the pages that Holds would find, in order.
func (v *View) URLs(ctx context.Context) (urls []string, err error) {
	search := object{"query": v.held().json(), "size": maxListed, "track_total_hits": false, "stored_fields": "_none_", "sort": urlField}
	for {
		answer, err := v.one(ctx, search)
		if err != nil {
			return nil, err
		}
		for _, hit := range answer.Hits.Hits {
			var url string
			if err := json.Unmarshal(hit.Sort[0], &url); err != nil {
				return nil, err
			}
			urls, search["search_after"] = append(urls, url), hit.Sort
		}
		if len(answer.Hits.Hits) < maxListed {
			return urls, nil
		}
	}
}

// Unique returns up to n pages, drawn at random from those that fit, that share neither their title nor their text with another.
func (v *View) Unique(ctx context.Context, n int, fits func(Card) bool) (unique []Card, err error) {
	const drawnForEach = 10
	drawn, err := v.entries(ctx, cardsOf(shuffled(v.showing()), min(maxListed, drawnForEach*n)))
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(slices.DeleteFunc(drawn, func(e entry) bool { return !fits(e.Card) }), max(1, n)) {
		var alike []clause
		for _, e := range some {
			alike = append(alike, allOf(v.showing(), anyOf(oneOf(marksField, titleMark(e.TitleHash)), oneOf(groupField, e.Group))))
		}
		counts, err := count(ctx, v.client, v.name, alike...)
		if err != nil {
			return nil, err
		}
		for i, e := range some {
			if counts[i] == 1 {
				unique = append(unique, e.Card)
			}
		}
		if len(unique) >= n {
			return unique[:n], nil
		}
	}
	return unique, nil
}

// Text is a page's title and passages.
type Text struct {
	Title    string
	Passages []part.Passage
}

// Texts returns those of up to n pages, drawn at random.
func (v *View) Texts(ctx context.Context, n int) ([]Text, error) {
	drawn, err := v.entries(ctx, cardsOf(shuffled(v.showing()), n, recordField))
	texts := make([]Text, len(drawn))
	for i, e := range drawn {
		texts[i] = Text{e.Title, e.record.Passages()}
	}
	return texts, err
}
