package index

import (
	"cmp"
	"context"
	"slices"

	"freshet/index/internal/engine"
	"freshet/index/meaning"
	"freshet/index/query"
)

// tier is a group of matches. Each comes after all of the one before, whatever their scores, unless meaning is blended in.
type tier uint8

const (
	closeMatch   tier = iota // it has every word, as typed or by its stem
	looseMatch               // it has every word, but some only as query.Loosen allows
	partialMatch             // it lacks some
	meaningMatch             // it is in none of those tiers, and is near the query in meaning
)

// candidate is a match on its way to becoming a hit.
type candidate struct {
	engine.Match
	plan         engine.Plan // that found it
	tier         tier
	moreFromSite bool
	// discount keeps its score below those of the tiers before its own.
	discount float32
	// bySection is the part of its score that its best section added.
	bySection float32
	// byCommand is the part that documenting a pasted command added.
	byCommand float32
	// byLanguage is the part that being in the reader's language added.
	byLanguage float32
	// named says that the query is the name of one of its sections.
	named bool
	// near is how near it is in meaning, if that is known, and byMeaning the part of its score that this added.
	near      *meaning.Match
	byMeaning float32
	// byPlace is the part that keeps it where its words put it.
	byPlace float32
}

// finder collects a request's matches, from the first up to the last that it asks for.
type finder struct {
	index reader
	r     Request
	// typed is the query before its last word was completed.
	typed string
	// clauses are the query, and once find has loosened it, loose is its plan.
	clauses query.All
	loose   engine.Plan
	// partly is the query whose partial matches are listed, or nil.
	partly query.All
	plans  []engine.Plan
	top    []candidate
}

func (f *finder) close() {
	for _, plan := range f.plans {
		plan.Close()
	}
}

func (f *finder) wanted() int { return f.r.Offset + f.r.Limit - len(f.top) }

// find fills in top, and the result's totals and counts. The close matches have a plan of their own, so that loose ones
// change nothing in their order. Everything else comes from the loosened query, which matches them too.
func (f *finder) find(ctx context.Context, result *Result) (err error) {
	r, typed, next := f.r, f.clauses, closeMatch
	hitsOnly := r.NoTotal && !r.Counts
	if r.Sort == ByRelevance && query.MayLoosen(typed) {
		q := f.index.engineQuery(r, f.clauses)
		q.Total, q.Counts, next = false, false, looseMatch
		if _, err := f.addFull(ctx, q, closeMatch); err != nil {
			return err
		}
	}
	var full engine.Matches
	if !hitsOnly || f.wanted() > 0 {
		if f.clauses, err = f.index.loosen(ctx, f.clauses); err != nil {
			return err
		}
		q := f.index.engineQuery(r, f.clauses)
		if q.Unranked = f.wanted() == 0; !q.Unranked {
			q.Depth += len(f.top) // which will be skipped
		}
		if full, err = f.addFull(ctx, q, next); err != nil {
			return err
		}
		f.loose = f.plans[len(f.plans)-1]
	}
	if hitsOnly && len(f.top) >= min(fewMatches, r.Offset+r.Limit) {
		result.Total, result.TotalIsLowerBound = len(f.top), true
		return nil
	}
	if r.Counts {
		result.Counts = new(Counts)
		if *result.Counts, err = full.Counts(ctx); err != nil {
			return err
		}
	}
	total, exact, err := full.Total(ctx)
	result.Total, result.TotalIsLowerBound = total, !exact
	if err != nil || total >= fewMatches || r.Sort == ByNews {
		return err
	}
	partial, err := f.partial(ctx, typed, full, total)
	if err != nil {
		return err
	}
	if total, exact, err = partial.Total(ctx); err != nil {
		return err
	}
	result.PartialTotal, result.PartialIsLowerBound = total, !exact
	return f.addBest(ctx, partial, partialMatch)
}

// partial returns the matches that follow some full ones. A sentence gets them from a stricter query, unless that lacks some of the full ones.
func (f *finder) partial(ctx context.Context, typed query.All, full engine.Matches, total int) (engine.Matches, error) {
	f.partly = f.clauses
	clauses, ok := query.LoosenSentence(typed)
	if !ok {
		return full.Partial(ctx)
	}
	plan, err := f.index.Plan(ctx, f.index.engineQuery(f.r, clauses))
	if err != nil {
		return nil, err
	}
	f.plans = append(f.plans, plan)
	strict, err := plan.Full(ctx)
	if err != nil {
		return nil, err
	}
	switch n, _, err := strict.Total(ctx); {
	case err != nil:
		return nil, err
	case n == total:
		f.partly = clauses
		return strict.Partial(ctx)
	}
	plan.Close()
	f.plans = f.plans[:len(f.plans)-1]
	return full.Partial(ctx)
}

// addFull plans a query, and adds the best of its full matches as a tier.
func (f *finder) addFull(ctx context.Context, q engine.Query, t tier) (engine.Matches, error) {
	plan, err := f.index.Plan(ctx, q)
	if err != nil {
		return nil, err
	}
	f.plans = append(f.plans, plan)
	full, err := plan.Full(ctx)
	if err != nil {
		return nil, err
	}
	return full, f.addBest(ctx, full, t)
}

// addBest adds the best of the last plan's matches, as far as more are wanted. It skips those of the tiers before.
func (f *finder) addBest(ctx context.Context, matches engine.Matches, t tier) error {
	wanted, plan := f.wanted(), f.plans[len(f.plans)-1]
	if wanted == 0 {
		return nil
	}
	taken := make(map[uint64]bool, len(f.top))
	for _, c := range f.top {
		taken[c.Group] = true
	}
	best, spread := make([]candidate, 0, wanted), spreader{done: !f.r.Spread}
	for c, err := range preferLanguage(ranked(ctx, plan, matches, f.r), f.r.ReaderLanguage) {
		if err != nil {
			return err
		}
		if taken[c.Group] {
			continue
		}
		c.plan, c.tier, c.discount = plan, t, 1
		best = append(best, c)
		if spread.add(c.Match); spread.done && len(best) >= wanted {
			break
		}
	}
	if f.r.Sort == ByRelevance {
		discount(best, f.top)
	}
	f.top = append(f.top, spread.arrange(best)[:min(wanted, len(best))]...)
	return nil
}

// discount scales the scores of a tier, if need be, so that sorting by score keeps it behind the matches before it.
func discount(later, before []candidate) {
	const margin = 0.99
	// A pinned page may have none of the words, and so no score yet.
	before = slices.DeleteFunc(slices.Clone(before), func(c candidate) bool { return c.Score == 0 })
	if len(later) == 0 || len(before) == 0 {
		return
	}
	worst := slices.MinFunc(before, func(a, b candidate) int { return cmp.Compare(a.Score*a.discount, b.Score*b.discount) })
	factor := min(1, margin*worst.Score*worst.discount/later[0].Score)
	for i := range later {
		later[i].discount = factor
	}
}

// firstMatches returns up to n of the matches that find gives, in order. n must be at least 1.
func firstMatches(ctx context.Context, find func(context.Context) (engine.Matches, error), n int) (first []engine.Match, err error) {
	matches, err := find(ctx)
	if err != nil {
		return nil, err
	}
	for m, err := range matches.Ranked(ctx) {
		if err != nil {
			return nil, err
		}
		if first = append(first, m); len(first) == n {
			break
		}
	}
	return first, nil
}
