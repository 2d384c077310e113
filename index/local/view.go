package local

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/local/rank"
	"freshet/index/local/segment"
	"freshet/index/query"
	"freshet/index/score"
	"freshet/internal/rights"
)

// layer is a segment of the version or of the overlay, with the set of its pages that no later change has replaced or removed.
type layer struct {
	*segment.Segment
	live   *bitset.BitSet
	stored bool
	// sources holds the pages of an overlay segment that is still small enough to be merged with the next.
	sources []*document.Source
}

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

	visitors rights.Cache[*View]
}

func newView(layers []layer, cache *segment.Cache) *View {
	v, now := &View{layers: layers}, time.Now()
	var totals score.Totals
	for _, l := range layers {
		totals.Add(l.Totals)
	}
	for _, l := range layers {
		visible := l.live.Clone()
		for _, doc := range l.Expiring {
			if end := l.Record(doc).UnavailableAfter; !now.Before(end) {
				visible.Clear(uint(doc))
			} else if v.expires.IsZero() || end.Before(v.expires) {
				v.expires = end
			}
		}
		v.held = append(v.held, visible.Clone())
		for _, docs := range l.Controls {
			for _, doc := range docs {
				visible.Clear(doc)
			}
		}
		v.Segments = append(v.Segments, rank.NewSegmentView(segment.NewReader(l.Segment, totals.Averages(), cache), visible))
	}
	return v.withCounts()
}

// without returns a view for searches alone, from which some pages are hidden.
func (v *View) without(hidden *rights.Hidden) *View {
	limited := &View{layers: v.layers}
	for s, seg := range v.Segments {
		r := seg.Without(hidden)
		limited.Segments = append(limited.Segments, rank.NewSegmentView(r, r.Permitted(seg.Visible)))
		limited.held = append(limited.held, r.Permitted(v.held[s]))
	}
	return limited.withCounts()
}

func (v *View) withCounts() *View {
	v.summary = sync.OnceValue(v.summarize)
	v.counts = sync.OnceValue(func() engine.Counts { return v.facets().Results() })
	return v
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
	return rank.NewPlan(ctx, segments, q)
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
		plan, err := rank.NewPlan(ctx, v.Segments, q)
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
