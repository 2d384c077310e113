package rank

import (
	"context"
	"iter"
	"math"
	"math/bits"
	"slices"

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
	// Both may leave out a group of one page.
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
	m.settle(ctx)
	sets := make([]*bitset.BitSet, len(m.conditions))
	for s, c := range m.conditions {
		sets[s] = c.sure
	}
	if len(m.plan.terms) == 0 && m.plan.Tallies != nil {
		return m.plan.Tallies.Counts(m.plan.segments, sets), ctx.Err()
	}
	return selection{m.plan.segments, sets}.counts(), ctx.Err()
}

// settle decides every page that is in doubt, unless the context ends.
func (m *Matches) settle(ctx context.Context) {
	m.conditions = slices.Clone(m.conditions)
	for s, c := range m.conditions {
		if c.verify == nil {
			continue
		}
		set := m.plan.pool.copyOf(c.sure)
		for doc := range m.verified(ctx, s, func(uint32) bool { return true }) {
			set.Set(uint(doc))
		}
		if ctx.Err() == nil {
			m.conditions[s] = certain(set)
		}
	}
}

// verified yields those wanted pages of a segment that match although they were in doubt. It stops early if the context ends.
func (m *Matches) verified(ctx context.Context, s int, wanted func(doc uint32) bool) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		c, batch := m.conditions[s], make([]Ref, 0, batchSize)
		flush := func() bool {
			m.plan.readAhead(m.plan.inPhrases, batch)
			for i, ref := range batch {
				if m.plan.turnTo(i, ref); c.verify(ref.Doc) && !yield(ref.Doc) {
					return false
				}
			}
			batch = batch[:0]
			return ctx.Err() == nil
		}
		for block, pages := range c.maybe.Words() {
			var unread uint64
			for _, phrase := range m.plan.bySegment[s].phrases {
				unread |= phrase.candidates.Words()[block] &^ phrase.checked.Words()[block]
			}
			for pages &^= c.sure.Words()[block]; pages != 0; pages &= pages - 1 {
				switch ref := (Ref{int32(s), uint32(block) * segment.BlockPages}).plus(pages); {
				case !wanted(ref.Doc):
				case pages&-pages&unread == 0:
					if c.verify(ref.Doc) && !yield(ref.Doc) {
						return
					}
				default:
					if batch = append(batch, ref); len(batch) == batchSize && !flush() {
						return
					}
				}
			}
		}
		flush()
	}
}

// takenGroups returns a set of its own with the groups that none of the matches may stand for.
func (m *Matches) takenGroups() *bitset.BitSet {
	if m.taken == nil {
		return m.plan.pool.empty(groupsOf(m.plan.segments))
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
	counted := groupSet(m.counted.Words())
	for s, c := range m.conditions {
		seg := &m.plan.segments[s]
		for block, pages := range c.sure.Words() {
			shared := pages & seg.Shared.Words()[block]
			for n += bits.OnesCount64(pages &^ shared); shared != 0; shared &= shared - 1 {
				n += counted.add(seg.Groups[block*segment.BlockPages+firstOf(shared)])
			}
		}
	}
	for s, c := range m.conditions {
		if c.verify == nil {
			continue
		}
		groups := m.plan.segments[s].Groups
		isNew := func(doc uint32) bool { return !m.counted.Test(uint(groups[doc])) }
		if n >= enough {
			for doc := range segment.Members(c.maybe) {
				if !c.sure.Test(uint(doc)) && isNew(doc) {
					return n, false, ctx.Err()
				}
			}
		}
		for doc := range m.verified(ctx, s, isNew) {
			if n += counted.add(groups[doc]); n >= enough {
				return n, false, ctx.Err()
			}
		}
	}
	return n, true, ctx.Err()
}
