package index

import (
	"cmp"
	"context"
	"slices"
	"time"

	"freshet/index/internal/engine"
	"freshet/index/query"
)

const (
	// fewMatches is the number of full matches below which partial ones follow. It does not depend
	// on the request's limit, so that every page of results is cut from the same list.
	fewMatches = 10
	// maxDuration stops a search whose caller set no earlier deadline.
	maxDuration = 10 * time.Second
)

var orders = map[Sort]engine.Order{ByRelevance: engine.ByScore, ByDate: engine.ByPublished, ByNews: engine.BySearchable}

// candidate is a match on its way to becoming a hit.
type candidate struct {
	engine.Match
	partial, moreFromSite bool
	// discount keeps the score of a partial match below those of the full ones.
	discount float32
	// bySection is the part of its score that its best section added.
	bySection float32
	// byLanguage is the part that being in the reader's language added.
	byLanguage float32
}

// Search answers a request. Past a limit it returns a *LimitError.
func (v *Version) Search(ctx context.Context, r Request) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	result, err := read(v, func(index reader) (Result, error) {
		if len(r.CopiesOf) > 0 {
			return index.copies(ctx, r.CopiesOf)
		}
		r.ReaderLanguage = index.preferredLanguage(r)
		if r.Sort != ByNews { // a tracker must mean the same whatever the index holds
			var err error
			if r.Query, err = index.readOptions(ctx, r); err != nil {
				return Result{}, err
			}
		}
		if r.Correct {
			return index.searchOrCorrect(ctx, r)
		}
		return index.search(ctx, r)
	})
	if err != nil {
		return Result{Hits: []Hit{}}, err
	}
	return result, nil
}

func (index reader) search(ctx context.Context, r Request) (result Result, err error) {
	clauses, err := r.parse()
	if err != nil {
		return Result{}, err
	}
	q, err := index.interpret(ctx, r, clauses)
	if err != nil {
		return Result{}, err
	}
	r.NoControls = r.NoControls || q.guess != "" // only a word that was typed finds a control page
	r.Spread = r.Spread && r.Sort == ByRelevance && !index.SingleSite()
	plan, err := index.Plan(ctx, index.engineQuery(r, q.clauses))
	if err != nil {
		return Result{}, err
	}
	defer plan.Close()
	completed := r // a section is also found by how its name is written
	completed.Query = cmp.Or(q.guess, r.Query)
	top, err := find(ctx, plan, completed, &result)
	if err != nil {
		return Result{}, err
	}
	if result.Hits, err = index.hitsOf(ctx, plan, top, q, completed); err != nil {
		return Result{}, err
	}
	if r.Counts && query.NamesCollection(clauses) {
		if result.Counts.Collections, err = index.countCollections(ctx, r); err != nil {
			return Result{}, err
		}
	}
	if r.Curation != nil {
		result.DefaultCollections = r.Curation.DefaultCollections
	}
	result.ReadAsWords, result.Excluded = query.ReadAsWords(r.Query), excluded(r.Query)
	// A caller that wants no total gets no correction, nor does one that wants no snippets if there are hits.
	if empty := result.Listed() == 0; !r.NoTotal && (empty || r.Correct || !r.NoSnippets) {
		result.Correction, err = index.correction(ctx, r, plan, q, result)
	}
	return result, err
}

func (index reader) engineQuery(r Request, clauses query.All) engine.Query {
	q := engine.Query{
		Clauses: clauses, IgnoreAnchors: index.ignoreAnchors, Order: orders[r.Sort],
		// Control pages are in no count, so under a filter they would make the list longer than the count that led to it.
		Controls: !r.NoControls && r.Filter == "" && r.Sort != ByNews,
		Depth:    max(r.Offset+r.Limit, fewMatches, rerankDepth), Total: r.Counts || !r.NoTotal, Counts: r.Counts, Explain: r.Explain,
	}
	if r.Spread {
		q.Depth = max(q.Depth, spreadDepth)
	}
	return q
}

// find returns the matches from the first up to the last that the request asks for, and fills in the result's
// totals and counts. Partial matches follow the full ones if those are few.
func find(ctx context.Context, plan engine.Plan, r Request, result *Result) ([]candidate, error) {
	full, err := plan.Full(ctx)
	if err != nil {
		return nil, err
	}
	top, err := appendBest(ctx, plan, nil, full, false, r)
	if err != nil {
		return nil, err
	}
	if r.NoTotal && !r.Counts && len(top) >= min(fewMatches, r.Offset+r.Limit) {
		result.Total, result.TotalIsLowerBound = len(top), true
		return top, nil
	}
	if r.Counts {
		result.Counts = new(Counts)
		if *result.Counts, err = full.Counts(ctx); err != nil {
			return nil, err
		}
	}
	total, exact, err := full.Total(ctx)
	result.Total, result.TotalIsLowerBound = total, !exact
	if err != nil || total >= fewMatches || r.Sort == ByNews {
		return top, err
	}
	partial, err := full.Partial(ctx)
	if err != nil {
		return nil, err
	}
	if total, exact, err = partial.Total(ctx); err != nil {
		return nil, err
	}
	result.PartialTotal, result.PartialIsLowerBound = total, !exact
	return appendBest(ctx, plan, top, partial, true, r)
}

// appendBest appends the best matches to those so far, up to the last that the request asks for.
func appendBest(ctx context.Context, plan engine.Plan, top []candidate, matches engine.Matches, partial bool, r Request) ([]candidate, error) {
	wanted := r.Offset + r.Limit - len(top)
	if wanted == 0 {
		return top, nil
	}
	best, spread := make([]candidate, 0, wanted), spreader{done: !r.Spread}
	for c, err := range preferLanguage(ranked(ctx, plan, matches, r), r.ReaderLanguage) {
		if err != nil {
			return nil, err
		}
		c.partial, c.discount = partial, 1
		best = append(best, c)
		if spread.add(c.Match); spread.done && len(best) >= wanted {
			break
		}
	}
	if r.Sort == ByRelevance {
		discount(best, top)
	}
	return append(top, spread.arrange(best)[:min(wanted, len(best))]...), nil
}

// discount scales the scores of partial matches, if need be, so that sorting by score keeps them last.
func discount(partial, full []candidate) {
	const margin = 0.99
	if len(partial) == 0 {
		return
	}
	// A pinned page may have none of the words, and so no score yet.
	if full = slices.DeleteFunc(slices.Clone(full), func(c candidate) bool { return c.Score == 0 }); len(full) == 0 {
		return
	}
	worst := slices.MinFunc(full, func(a, b candidate) int { return cmp.Compare(a.Score, b.Score) })
	factor := min(1, margin*worst.Score/partial[0].Score)
	for i := range partial {
		partial[i].discount = factor
	}
}
