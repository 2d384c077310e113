package rank

import (
	"context"
	"iter"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/engine"
	"freshet/index/local/segment"
)

// ranking is one pass through some matches. Its methods that yield them return false once it is over.
type ranking struct {
	Matches // a copy, so that a total does not depend on whether the ranking has settled it
	ctx     context.Context
	yield   func(engine.Match, error) bool
	yielded *bitset.BitSet // groups
	// wanted is how many more matches the query expects to be asked for.
	wanted int
	// candidates is the number of pages that may match, once it is needed. Of those that were tried, some matched and some failed.
	candidates, matched, failed int
	quoting                     quotingSets
}

// Ranked implements engine.Matches.
func (m *Matches) Ranked(ctx context.Context) iter.Seq2[engine.Match, error] {
	return func(yield func(engine.Match, error) bool) {
		r := &ranking{Matches: *m, ctx: ctx, yield: yield, yielded: m.takenGroups(), wanted: m.plan.query.Depth}
		all := m.appendSubsets(m.plan.pool.subsets[:0])
		switch m.plan.pool.subsets = all; m.plan.query.Order {
		case engine.ByScore:
			r.byScore(all)
		case engine.ByPublished:
			r.byPublished(all)
		case engine.BySearchable:
			r.byColumn(all, func(s *segment.Segment) segment.Column { return s.BySearchable })
		}
	}
}

// appendSubsets appends, in order, the pages of each block that may match.
func (m *Matches) appendSubsets(subsets []subset) []subset {
	for s, c := range m.conditions {
		for block, pages := range c.maybe.Words() {
			if pages != 0 {
				subsets = append(subsets, subset{Ref{int32(s), uint32(block) * segment.BlockPages}, pages})
			}
		}
	}
	return subsets
}

// byScore takes subsets that are in order.
func (r *ranking) byScore(subsets []subset) bool {
	if len(r.plan.scored) == 0 { // the boost is then the score
		return r.byColumn(subsets, func(s *segment.Segment) segment.Column { return s.ByBoost })
	}
	return r.plan.pool.queue.rank(r, subsets)
}

// try reports whether a page matches.
func (r *ranking) try(ref Ref) bool {
	holds := r.Holds(ref)
	if holds {
		r.matched++
	} else {
		r.failed++
	}
	return holds
}

// settleIfRare decides all the pages in doubt once it seems that a phrase is too rare for the search to end early.
// Reading them in order takes a quarter of the time that reading them best first would.
func (r *ranking) settleIfRare() {
	const leastFailed, speedUp = 256, 4
	if r.failed < leastFailed {
		return
	}
	if expected := float64(r.matched+1) / float64(r.matched+r.failed) * float64(r.countCandidates()); expected < float64(speedUp*r.plan.query.Depth) {
		r.settle(r.ctx)
		r.failed = 0
	}
}

func (r *ranking) countCandidates() int {
	if r.candidates == 0 {
		for _, c := range r.conditions {
			r.candidates += int(c.maybe.Count())
		}
	}
	return r.candidates
}

// mayMatch returns those pages of a subset that are not known to fail.
func (r *ranking) mayMatch(s subset) subset {
	return s.only(r.conditions[s.first.Segment].maybe.Words()[s.block()])
}

// isSpent reports whether a page is folded, or is known to fail.
func (r *ranking) isSpent(ref Ref) bool {
	return !r.conditions[ref.Segment].maybe.Test(uint(ref.Doc)) || r.isFolded(ref)
}

// goesOn reports whether there is still time.
func (r *ranking) goesOn() bool {
	err := r.ctx.Err()
	if err != nil {
		r.yield(engine.Match{}, err)
	}
	return err == nil
}

func (r *ranking) group(ref Ref) uint { return uint(r.plan.segments[ref.Segment].Groups[ref.Doc]) }

// isFolded reports whether a duplicate of a page has been yielded.
func (r *ranking) isFolded(ref Ref) bool { return r.yielded.Test(r.group(ref)) }

// emit yields a match that is not folded.
func (r *ranking) emit(ref Ref, score float32) bool {
	r.yielded.Set(r.group(ref))
	r.wanted--
	return r.yield(engine.Match{Record: r.plan.record(ref), Score: score, ID: ref.ID(), Group: uint64(r.group(ref))}, nil)
}
