package rank

import (
	"cmp"
	"math"
	"slices"

	"freshet/index/local/segment"
)

// columnQueue takes pages in the order of a column. It holds each block under its best page, or under a bound on that.
type columnQueue struct {
	pageHeap[uint64] // with the block's pages that are left
	columns          []segment.Column
	ranges           [][]segment.Range
}

func newColumnQueue(segments []SegmentView, subsets []subset, of func(*segment.Segment) segment.Column) *columnQueue {
	q := &columnQueue{pageHeap: pageHeap[uint64]{make([]keyed[uint64], len(subsets)), segments}}
	for _, seg := range segments {
		column := of(seg.Segment)
		q.columns, q.ranges = append(q.columns, column), append(q.ranges, column.Ranges())
	}
	for i, s := range subsets {
		q.entries[i] = keyed[uint64]{q.ranges[s.first.Segment][s.block()].Most, s.first.plus(s.pages), s.pages}
	}
	q.init()
	return q
}

// best returns the greatest key that is left, with those pages of a block that have it. The first of them comes first of all.
func (q *columnQueue) best() (key int64, best subset) {
	for {
		top := &q.entries[0]
		key, best = q.bestOf(top)
		if ref := best.first.plus(best.pages); key != top.key || ref != top.Ref {
			top.key, top.Ref = key, ref
			q.siftDown(0)
			continue
		}
		return key, best
	}
}

func subsetOf(e *keyed[uint64]) subset {
	return subset{Ref{e.Segment, e.Doc - e.Doc%segment.BlockPages}, e.with}
}

func (q *columnQueue) bestOf(e *keyed[uint64]) (most int64, best subset) {
	best.first = subsetOf(e).first
	if r := q.ranges[e.Segment][best.block()]; r.Least == r.Most {
		return r.Most, subset{best.first, e.with}
	}
	most, keyOf := math.MinInt64, q.columns[e.Segment].Key
	for rest := e.with; rest != 0; rest &= rest - 1 {
		if key := keyOf(best.first.plus(rest).Doc); key > most {
			most, best.pages = key, rest&-rest
		} else if key == most {
			best.pages |= rest & -rest
		}
	}
	return most, best
}

// remove takes out some pages of the block on top.
func (q *columnQueue) remove(pages uint64) {
	if q.entries[0].with &^= pages; q.entries[0].with == 0 {
		q.pop()
	}
}

// byColumn orders equal keys by URL.
func (r *ranking) byColumn(subsets []subset, column func(*segment.Segment) segment.Column) bool {
	for q := newColumnQueue(r.plan.segments, subsets, column); len(q.entries) > 0; {
		top := subsetOf(&q.entries[0])
		if failing := top.pages &^ r.mayMatch(top).pages; failing != 0 {
			q.remove(failing)
			continue
		}
		_, best := q.best()
		q.remove(best.pages & -best.pages)
		if ref := best.first.plus(best.pages); !r.isFolded(ref) && r.try(ref) && !r.emit(ref, r.plan.Score(ref)) {
			return false
		}
		if r.settleIfRare(); !r.goesOn() {
			return false
		}
	}
	return true
}

// byPublished orders the pages of one date by score.
func (r *ranking) byPublished(subsets []subset) bool {
	q := newColumnQueue(r.plan.segments, subsets, func(s *segment.Segment) segment.Column { return s.ByPublished })
	for sameDate := []subset{}; len(q.entries) > 0; sameDate = sameDate[:0] {
		for date, _ := q.best(); len(q.entries) > 0; {
			key, best := q.best()
			if key != date {
				break
			}
			sameDate = append(sameDate, best)
			q.remove(best.pages)
		}
		slices.SortFunc(sameDate, func(a, b subset) int { return cmp.Compare(a.first.ID(), b.first.ID()) })
		if !r.byScore(sameDate) {
			return false
		}
	}
	return true
}
