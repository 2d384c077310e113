package rank

import (
	"cmp"
	"container/heap"
	"context"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"

	"freshet/index/internal/part"
)

// Hit is a page with its score.
type Hit struct {
	Ref
	Score float32
}

// Order is the order of hits.
type Order uint8

// The orders.
const (
	ByScore      Order = iota // then the shorter URL
	ByPublished               // newest first, then as ByScore
	BySearchable              // latest first, then by URL
)

// candidate is a page that may match. Its score is an upper bound until it is settled.
type candidate struct {
	Hit
	base    float32
	next    int32 // the next in its bucket, counted from 1
	settled bool
	key     float64 // what it is ordered by
}

// buckets is how many ranges the candidates are dealt into by their keys. A bucket enters the heap only
// when the heap holds nothing better, so most candidates are never compared with another.
const buckets = 512

// queue yields candidates by falling key.
type queue struct {
	plan  *Plan
	order Order

	candidates []candidate
	places     []uint32
	estimates  []estimate // all zero between uses
	heap       []int32
	heads      [buckets]int32
	lowest     float64
	scale      float64
}

var queues = sync.Pool{New: func() any { return &queue{} }}

// Ranked yields the first page of each group, in order.
func (m *Matches) Ranked(ctx context.Context, order Order) iter.Seq2[Hit, error] {
	return func(yield func(Hit, error) bool) {
		q := queues.Get().(*queue)
		*q = queue{plan: m.plan, order: order, candidates: q.candidates[:0], places: q.places, estimates: q.estimates, heap: q.heap[:0]}
		if err := q.fill(ctx, m); err != nil {
			yield(Hit{}, err)
			return
		}
		defer func() {
			q.plan = nil
			queues.Put(q)
		}()
		shown := m.folded.Clone()
		for bucket := buckets; q.refill(&bucket); {
			c := &q.candidates[q.heap[0]]
			group := uint(m.plan.shelves[c.Shelf].Groups[c.Doc])
			switch {
			case ctx.Err() != nil:
				yield(Hit{}, ctx.Err())
				return
			case shown.Test(group) || !c.settled && !m.conditions[c.Shelf].holds(c.Doc):
				heap.Pop(q)
			case !c.settled:
				pairs, quotation := m.plan.closeness(c.Ref)
				c.Score, c.settled = (c.base+pairs+quotation)*m.plan.linkFactor(c.Ref), true
				c.key = q.key(c.Hit)
				heap.Fix(q, 0)
			case !yield(c.Hit, nil):
				return
			default:
				shown.Set(group)
			}
		}
	}
}

// fill makes a candidate of every page that may match, and deals them into the buckets.
func (q *queue) fill(ctx context.Context, m *Matches) error {
	const rounding = 1.001 // a bound and its score are summed in different orders
	lowest, highest := math.Inf(1), math.Inf(-1)
	for s, c := range m.conditions {
		if c.maybe.None() {
			continue
		}
		if n := len(q.plan.shelves[s].Docs); len(q.estimates) < n {
			q.estimates = make([]estimate, n)
		}
		if err := q.estimate(ctx, s, c.maybe); err != nil {
			return err
		}
		q.candidates = slices.Grow(q.candidates, int(c.maybe.Count()))
		for doc := range members(c.maybe) {
			e, ref := q.estimates[doc], Ref{int32(s), doc}
			q.estimates[doc] = estimate{}
			bound := Hit{ref, (e.base + e.slack) * q.plan.linkFactor(ref)}
			if e.slack > 0 {
				bound.Score *= rounding
			}
			key := q.key(bound)
			q.candidates = append(q.candidates, candidate{Hit: bound, base: e.base, key: key, settled: e.slack == 0 && c.verify == nil})
			if key < lowest {
				lowest = key
			}
			if key > highest {
				highest = key
			}
		}
	}
	if q.lowest = lowest; highest > lowest {
		q.scale = (buckets - 1) / (highest - lowest)
	}
	for i := range q.candidates {
		head := &q.heads[q.bucket(q.candidates[i].key)]
		q.candidates[i].next, *head = *head, int32(i+1)
	}
	return nil
}

func (q *queue) key(h Hit) float64 {
	if q.order != ByScore {
		return q.dateKey(h)
	}
	return float64(h.Score)
}

// dateKey is in seconds, with a fraction for the score if that counts. An undated page is from the year 1.
func (q *queue) dateKey(h Hit) float64 {
	if q.order == BySearchable {
		return float64(q.doc(h.Ref).Searchable.Unix())
	}
	return float64(q.doc(h.Ref).Published.Unix()) + float64(h.Score)/(1+float64(h.Score))
}

func (q *queue) doc(ref Ref) *part.Doc { return &q.plan.shelves[ref.Shelf].Docs[ref.Doc] }

func (q *queue) bucket(key float64) int { return int((key - q.lowest) * q.scale) }

// refill opens the buckets below the last opened one until the heap's top is the best of all
// candidates. It reports false when none is left.
func (q *queue) refill(opened *int) bool {
	for *opened > 0 && (len(q.heap) == 0 || q.bucket(q.candidates[q.heap[0]].key) < *opened) {
		*opened--
		for i := q.heads[*opened]; i != 0; i = q.candidates[i-1].next {
			q.heap = append(q.heap, i-1)
			heap.Fix(q, len(q.heap)-1)
		}
	}
	return len(q.heap) > 0
}

func (q *queue) Less(i, j int) bool {
	a, b := &q.candidates[q.heap[i]], &q.candidates[q.heap[j]]
	if a.key != b.key {
		return a.key > b.key
	}
	x, y := q.doc(a.Ref), q.doc(b.Ref)
	first := len(x.URL) - len(y.URL)
	if q.order == BySearchable {
		first = y.Searchable.Compare(x.Searchable)
	}
	return cmp.Or(first, strings.Compare(x.URL, y.URL)) < 0
}

func (q *queue) Len() int      { return len(q.heap) }
func (q *queue) Swap(i, j int) { q.heap[i], q.heap[j] = q.heap[j], q.heap[i] }
func (q *queue) Push(i any)    { q.heap = append(q.heap, i.(int32)) }

// Pop drops the last entry, which nobody asks for.
func (q *queue) Pop() any {
	q.heap = q.heap[:len(q.heap)-1]
	return nil
}
