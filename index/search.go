package index

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"freshet/index/internal/rank"
	"freshet/index/query"
)

const (
	defaultLimit = 10
	// few is the number of full matches below which partial ones follow. It does not depend
	// on the request's limit, so that every page of results is cut from the same list.
	few = 10
	// exactTotal is how many matches are confirmed before the total may be a lower bound.
	exactTotal = MaxDepth + 1
	// maxDuration stops a search whose caller set no earlier deadline.
	maxDuration = 10 * time.Second
)

var orders = map[Sort]rank.Order{ByRelevance: rank.ByScore, ByDate: rank.ByPublished, ByNews: rank.BySearchable}

// found is a hit before it is dressed for the result.
type found struct {
	rank.Hit
	partial, moreFromSite bool
	// discount keeps the score of a partial match below those of the full ones.
	discount float32
}

// Search answers a request. Past a limit it returns a *LimitError.
func (s *Searcher) Search(ctx context.Context, r Request) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	var result Result
	err := s.read(func(v *view) (err error) {
		result, err = v.search(ctx, r)
		return err
	})
	if err != nil {
		return Result{Hits: []Hit{}}, err
	}
	return result, nil
}

func (v *view) search(ctx context.Context, r Request) (Result, error) {
	if len(r.CopiesOf) > 0 {
		return v.copies(r.CopiesOf), nil
	}
	q, err := r.parse()
	if err != nil {
		return Result{}, err
	}
	shelves := v.shelves
	if r.findsControls() {
		shelves = v.withControls(q)
	}
	plan, err := rank.NewPlan(ctx, shelves, q)
	if err != nil {
		return Result{}, err
	}
	defer plan.Release()
	if r.Sort == ByRelevance && !r.Counts {
		plan.SkipMirrors()
	}
	var result Result
	top, err := v.find(ctx, plan.Full(), r, &result)
	if err != nil {
		return Result{}, err
	}
	top = top[min(r.Offset, len(top)):]
	result.Hits = make([]Hit, 0, len(top))
	for _, f := range top {
		hit, err := v.hit(plan, f, r)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return Result{}, err
		}
		result.Hits = append(result.Hits, hit)
	}
	err = result.advise(ctx, v, r, q, plan.Unknown)
	return result, err
}

// advise adds what helps a visitor whose query was not what they meant.
func (result *Result) advise(ctx context.Context, from speller, r Request, q query.All, unknown func() []query.Word) (err error) {
	result.ReadAsWords = query.ReadAsWords(r.Query)
	empty := result.Listed() == 0
	// A caller that shows no snippets shows no correction beside hits either.
	if r.NoTotal || r.NoSnippets && !empty {
		return nil
	}
	corrected, err := correct(ctx, from, r.Query, q, unknown())
	if corrected == "" || err != nil {
		return err
	}
	// A known word in place of an unknown one loses no hit, so only an empty search can stay empty.
	if empty {
		if ok, err := finds(ctx, from, corrected, r.Filter); !ok {
			return err
		}
	}
	result.Correction = corrected
	return nil
}

// findsControls is false under a filter, since control pages are not in the counts that lead there.
func (r Request) findsControls() bool { return !r.NoControls && r.Filter == "" && r.Sort != ByNews }

// parse fills in the default limit, checks the limits, and returns the query, narrowed by its filter.
func (r *Request) parse() (query.All, error) {
	r.Limit = cmp.Or(r.Limit, min(defaultLimit, max(1, MaxDepth-r.Offset)))
	switch {
	case r.Limit < 0 || r.Limit > MaxLimit:
		return nil, &LimitError{fmt.Sprintf("limit must be between 1 and %d", MaxLimit)}
	case r.Offset < 0:
		return nil, &LimitError{"offset must not be negative"}
	case r.Offset > MaxDepth-r.Limit:
		return nil, &LimitError{fmt.Sprintf("only the first %d results can be shown; narrow the search", MaxDepth)}
	case r.Sort != ByRelevance && r.Sort != ByDate && r.Sort != ByNews:
		return nil, &LimitError{fmt.Sprintf("sort must be empty, %q or %q", ByDate, ByNews)}
	}
	q, err := query.Parse(r.Query)
	if err != nil || r.Filter == "" {
		return q, err
	}
	filter, err := query.ParseFilter(r.Filter)
	return append(q, filter...), err
}

// find returns the hits from the first up to the last that the request asks for, and fills in the result's
// total and counts. Partial matches follow the full ones if those are few.
func (v *view) find(ctx context.Context, full *rank.Matches, r Request, result *Result) ([]found, error) {
	top, err := v.appendTop(ctx, nil, full, false, r)
	if err != nil {
		return nil, err
	}
	if r.NoTotal && !r.Counts && len(top) >= min(few, r.Offset+r.Limit) {
		result.Total, result.TotalIsLowerBound = len(top), true
		return top, nil
	}
	enough := exactTotal
	if r.Counts {
		tally := newTally()
		if err := full.Each(ctx, func(ref rank.Ref) { tally.add(v.doc(ref)) }); err != nil {
			return nil, err
		}
		enough, result.Counts = math.MaxInt, new(tally.results())
	}
	total, exact, err := full.Count(ctx, enough)
	result.Total, result.TotalIsLowerBound = total, !exact
	if err != nil || total >= few || r.Sort == ByNews {
		return top, err
	}
	partial := full.Partial()
	if total, exact, err = partial.Count(ctx, exactTotal); err != nil {
		return nil, err
	}
	result.PartialTotal, result.PartialIsLowerBound = total, !exact
	return v.appendTop(ctx, top, partial, true, r)
}

// appendTop appends the best matches to the hits so far, up to the last that the request asks for.
func (v *view) appendTop(ctx context.Context, top []found, matches *rank.Matches, partial bool, r Request) ([]found, error) {
	wanted := r.Offset + r.Limit - len(top)
	if wanted == 0 {
		return top, nil
	}
	hits := make([]found, 0, wanted)
	spread := spreader{done: !r.Spread || r.Sort != ByRelevance || !v.hasSeveralSites()}
	for hit, err := range matches.Ranked(ctx, orders[r.Sort]) {
		if err != nil {
			return nil, err
		}
		hits = append(hits, found{Hit: hit, partial: partial, discount: 1})
		if !spread.done {
			spread.see(siteOf(v.doc(hit.Ref)), hit.Score)
		}
		if spread.done && len(hits) >= wanted {
			break
		}
	}
	if r.Sort == ByRelevance {
		discount(hits, top)
	}
	return append(top, spread.arrange(hits)[:min(wanted, len(hits))]...), nil
}

// discount scales the scores of partial matches, if need be, so that sorting by score keeps them last.
func discount(partial, full []found) {
	const margin = 0.99
	if len(partial) == 0 || len(full) == 0 {
		return
	}
	worst := slices.MinFunc(full, func(a, b found) int { return cmp.Compare(a.Score, b.Score) })
	factor := min(1, margin*worst.Score/partial[0].Score)
	for i := range partial {
		partial[i].discount = factor
	}
}

func (v *view) hasSeveralSites() bool { return len(v.summary().Counts.Sites) > 1 }
