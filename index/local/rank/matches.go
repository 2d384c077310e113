package rank

import (
	"context"
	"math"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/engine"
	"freshet/index/internal/match"
	"freshet/index/local/segment"
)

// Matches implements engine.Matches.
type Matches struct {
	plan       *Plan
	conditions []condition // by segment
	// taken holds the groups of the full matches, if these are the partial ones. counted holds the groups that Total has met.
	taken, counted *bitset.BitSet
}

// Full implements engine.Plan.
func (p *Plan) Full(ctx context.Context) (engine.Matches, error) { return p.FullMatches(ctx), nil }

// FullMatches is Full for callers that need more than the interface.
func (p *Plan) FullMatches(ctx context.Context) *Matches {
	m := &Matches{plan: p}
	for s, seg := range p.segments {
		m.conditions = append(m.conditions, match.Full(p.setsOf(ctx, s), certain(seg.Visible), p.bySegment[s].clauses))
	}
	return m
}

// Relaxed implements engine.Plan.
func (p *Plan) Relaxed(ctx context.Context) (engine.Matches, error) {
	m := &Matches{plan: p}
	for s, seg := range p.segments {
		m.conditions = append(m.conditions, match.Relaxed(p.setsOf(ctx, s), certain(seg.Visible), p.bySegment[s].clauses))
	}
	return m, nil
}

// Partial implements engine.Matches.
func (m *Matches) Partial(ctx context.Context) (engine.Matches, error) {
	partial := &Matches{plan: m.plan, taken: m.counted}
	for s, seg := range m.plan.segments {
		sets := m.plan.setsOf(ctx, s)
		others := sets.And(certain(seg.Visible), sets.Not(m.conditions[s]))
		partial.conditions = append(partial.conditions, match.Partial(sets, others, m.plan.bySegment[s].clauses))
	}
	return partial, nil
}

// Holds reports whether a page matches, be it a duplicate or not.
func (m *Matches) Holds(ref Ref) bool { return m.conditions[ref.Segment].holds(ref.Doc) }

// Candidates returns the pages of a segment that match, and perhaps some that only lack a phrase. The caller must not change the set.
func (m *Matches) Candidates(s int) *bitset.BitSet { return m.conditions[s].maybe }

// Counts implements engine.Matches.
func (m *Matches) Counts(ctx context.Context) (engine.Counts, error) {
	facets := NewFacets()
	for s, c := range m.conditions {
		for doc := range segment.Members(c.maybe) {
			if err := ctx.Err(); err != nil {
				return engine.Counts{}, err
			}
			if c.holds(doc) {
				facets.Add(m.plan.segments[s].Segment, doc)
			}
		}
	}
	return facets.Results(), nil
}

// takenGroups returns a set of its own with the groups that none of the matches may stand for.
func (m *Matches) takenGroups() *bitset.BitSet {
	if m.taken == nil {
		return m.plan.pool.empty(m.plan.pages)
	}
	return m.plan.pool.copyOf(m.taken)
}

// Total implements engine.Matches.
func (m *Matches) Total(ctx context.Context) (n int, exact bool, err error) {
	if m.plan.query.Counts && m.taken == nil {
		return m.Count(ctx, math.MaxInt)
	}
	return m.Count(ctx, engine.ExactTotal)
}

// Count counts the groups. Once it has enough, it leaves out those that would need their positions read, and exact is false.
func (m *Matches) Count(ctx context.Context, enough int) (n int, exact bool, err error) {
	m.counted = m.takenGroups()
	for s, c := range m.conditions {
		// Where page and group have the same number, the set of pages is the set of groups, and is counted at once.
		groups, rest := m.plan.segments[s].Groups, m.plan.pool.copyOf(c.sure)
		rest.InPlaceIntersection(m.plan.segments[s].OwnGroup)
		n += int(rest.DifferenceCardinality(m.counted))
		m.counted.InPlaceUnion(rest)
		rest.InPlaceSymmetricDifference(c.sure)
		for doc := range segment.Members(rest) {
			if group := uint(groups[doc]); !m.counted.Test(group) {
				m.counted.Set(group)
				n++
			}
		}
	}
	for s, c := range m.conditions {
		if c.verify == nil {
			continue
		}
		groups := m.plan.segments[s].Groups
		for doc := range segment.Members(c.maybe) {
			switch group := uint(groups[doc]); {
			case m.counted.Test(group):
			case n >= enough || ctx.Err() != nil:
				return n, false, ctx.Err()
			case c.verify(doc):
				m.counted.Set(group)
				n++
			}
		}
	}
	return n, true, ctx.Err()
}
