package index

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"freshet/index/internal/engine"
	"freshet/index/internal/section"
	"freshet/index/score"
)

const (
	// rerankDepth is how many of an engine's best pages are also ranked by their best section.
	// It depends on no limit or offset, so that paging neither repeats nor skips a hit.
	rerankDepth = 20
	// sectionShare is how far a page's score moves up towards that of its best section.
	sectionShare = 0.85
)

func (r Request) rerankDepth() int {
	if r.command != nil && r.Sort == ByRelevance {
		return commandDepth
	}
	return rerankDepth
}

// ranked yields some matches as candidates, in the order that the request asks for.
func ranked(ctx context.Context, plan engine.Plan, matches engine.Matches, r Request) iter.Seq2[candidate, error] {
	return func(yield func(candidate, error) bool) {
		first := make([]engine.Match, 0, r.rerankDepth())
		waiting, reorder := r.Sort == ByRelevance, rerank
		if r.command != nil {
			reorder = r.command.raise
		}
		flush := func() bool {
			waiting = false
			best, err := reorder(ctx, plan, first, r.Query)
			if err != nil {
				yield(candidate{}, err)
				return false
			}
			return !slices.ContainsFunc(best, func(c candidate) bool { return !yield(c, nil) })
		}
		for m, err := range matches.Ranked(ctx) {
			if err != nil || !waiting {
				if !yield(candidate{Match: m}, err) || err != nil {
					return
				}
			} else if first = append(first, m); len(first) == r.rerankDepth() && !flush() {
				return
			}
		}
		if waiting {
			flush()
		}
	}
}

// rerank raises the pages that have a section which matches better than they do as a whole.
// No score falls, so the pages after these stay behind them.
func rerank(ctx context.Context, plan engine.Plan, matches []engine.Match, typed string) ([]candidate, error) {
	candidates := make([]candidate, len(matches))
	for i, m := range matches {
		candidates[i].Match = m
	}
	// A page without sections counts as one, but only beside a page that has some.
	if !slices.ContainsFunc(matches, func(m engine.Match) bool { return m.HasSections }) {
		return candidates, nil
	}
	finder := section.NewFinder(plan.Weighed(), typed)
	err := plan.Read(ctx, matches, func(i int, text engine.Text) error {
		const below = 0.999 // so that rounding hides no section that is just above its page
		c := &candidates[i]
		boost := score.Boost(c.Record)
		var best float32
		best, c.named = finder.Best(text.Body().Outline(), c.AnalyzedAs, text.Positions, below*c.Score/boost)
		c.bySection = sectionShare * max(0, best*boost-c.Score)
		c.Score += c.bySection
		return nil
	})
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.Score, a.Score) })
	return candidates, err
}
