package local

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/engine"
	"freshet/index/local/rank"
	"freshet/index/local/segment"
	"freshet/index/query"
	"freshet/index/score"
	"freshet/internal/rights"
)

// View implements engine.View. It never changes, so a search sees all of a change or none of it.
type View struct {
	// Segments has the stored ones first. layers and held are parallel to it.
	Segments []rank.SegmentView
	layers   []layer
	// held has the visible pages and the control pages.
	held []*bitset.BitSet
	// expires is when the next page becomes unavailable, or zero.
	expires time.Time

	summary func() engine.Summary
	counts  func() engine.Counts
	tallies *rank.Tallies

	visitors rights.Cache[*View]
}

// newView takes time for each block of pages, but not for each page. So does all that a view works out when it is first asked.
func (x *Index) newView(layers []layer) *View {
	v, now := &View{layers: slices.Clone(layers), tallies: &x.tallies}, time.Now()
	var totals score.Totals
	for _, l := range layers {
		totals.Add(l.Totals)
	}
	averages := totals.Averages()
	for i := range v.layers {
		l := &v.layers[i]
		if l.expire(now); len(l.unexpired) > 0 && (v.expires.IsZero() || l.unexpired[0].At.Before(v.expires)) {
			v.expires = l.unexpired[0].At
		}
		visible := l.live.Clone()
		for _, docs := range l.Controls {
			for _, doc := range docs {
				visible.Clear(doc)
			}
		}
		v.held = append(v.held, l.live)
		v.Segments = append(v.Segments, rank.NewSegmentView(segment.NewReader(l.Segment, averages, x.cache), visible, l.shared))
	}
	return v.withCounts()
}

// without returns a view for searches alone, from which some pages are hidden.
func (v *View) without(hidden *rights.Hidden) *View {
	limited := &View{layers: v.layers, tallies: v.tallies}
	for s, seg := range v.Segments {
		r := seg.Without(hidden)
		limited.Segments = append(limited.Segments, rank.NewSegmentView(r, r.Permitted(seg.Visible), seg.Shared))
		limited.held = append(limited.held, r.Permitted(v.held[s]))
	}
	return limited.withCounts()
}

func (v *View) withCounts() *View {
	v.summary = sync.OnceValue(v.summarize)
	v.counts = sync.OnceValue(func() engine.Counts { return v.tallies.Counts(v.Segments, v.visibleSets()) })
	return v
}

func (v *View) visibleSets() []*bitset.BitSet {
	sets := make([]*bitset.BitSet, len(v.Segments))
	for s, seg := range v.Segments {
		sets[s] = seg.Visible
	}
	return sets
}

// Visible yields the visible pages, each with its segment.
func (v *View) Visible(yield func(rank.Ref, *segment.Segment) bool) {
	for s, seg := range v.Segments {
		for doc := range segment.Members(seg.Visible) {
			if !yield(rank.Ref{Segment: int32(s), Doc: doc}, seg.Segment) {
				return
			}
		}
	}
}

// Plan implements engine.View.
func (v *View) Plan(ctx context.Context, q engine.Query) (engine.Plan, error) {
	segments := v.Segments
	if q.Controls {
		segments = v.withControls(q.Clauses)
	}
	plan, err := rank.NewPlan(ctx, segments, q)
	if err != nil {
		return nil, err
	}
	plan.Tallies = v.tallies
	return plan, nil
}

// withControls returns the segments, showing also the control pages whose word is a plain word of a query.
func (v *View) withControls(q query.All) []rank.SegmentView {
	segments := slices.Clone(v.Segments)
	for _, word := range query.Words(q) {
		for s := range segments {
			for _, doc := range segments[s].Controls[word.Form] {
				if !word.Prefix && !word.Synonym && v.held[s].Test(doc) {
					segments[s] = segments[s].Show(doc)
				}
			}
		}
	}
	return segments
}

// MayHold implements engine.View.
func (v *View) MayHold(form string) bool {
	return slices.ContainsFunc(v.Segments, func(seg rank.SegmentView) bool {
		held, err := seg.ExactVariant(form)
		return len(held) > 0 || err != nil // the search will meet the error too
	})
}

// CountAll implements engine.View.
func (v *View) CountAll(ctx context.Context, queries []engine.Query) ([]int, error) {
	const enough = 10 // matches of a phrase, each of which has its positions read
	counts := make([]int, len(queries))
	for i, q := range queries {
		plan, err := rank.NewUnweighedPlan(ctx, v.Segments, q)
		if err != nil {
			return nil, err
		}
		counts[i], _, err = plan.FullMatches(ctx).Count(ctx, enough)
		if plan.Close(); err != nil {
			return nil, err
		}
	}
	return counts, nil
}
