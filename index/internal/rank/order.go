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
	"time"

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
	settled bool
	key     float64 // what it is ordered by
}

// buckets is how many ranges the pages are dealt into by their keys. A bucket's pages become candidates
// only when the heap holds nothing better, so most pages are never compared with another.
const buckets = 1024

// queue yields candidates by falling key.
type queue struct {
	*Matches
	order Order
	now   float64 // in seconds

	// estimates has a place for every page of each shelf in turn. Only those that may match mean anything.
	estimates []estimate
	starts    []int32 // by shelf
	places    []uint32
	heads     [buckets]int32 // the first estimate of each bucket, counted from 1
	heap      []candidate
}

var queues = sync.Pool{New: func() any { return &queue{} }}

// Ranked yields the first page of each group, in order.
func (m *Matches) Ranked(ctx context.Context, order Order) iter.Seq2[Hit, error] {
	return func(yield func(Hit, error) bool) {
		q := queues.Get().(*queue)
		*q = queue{Matches: m, order: order, now: float64(time.Now().Unix()),
			estimates: slices.Grow(q.estimates[:0], m.plan.pages), starts: q.starts[:0], places: q.places, heap: q.heap[:0]}
		defer func() {
			q.Matches = nil
			queues.Put(q)
		}()
		if err := q.fill(ctx); err != nil {
			yield(Hit{}, err)
			return
		}
		shown := m.folded.Clone()
		for bucket := buckets; q.refill(&bucket); {
			c := &q.heap[0]
			group := uint(m.plan.shelves[c.Shelf].Groups[c.Doc])
			switch {
			case ctx.Err() != nil:
				yield(Hit{}, ctx.Err())
				return
			case shown.Test(group) || !c.settled && !m.conditions[c.Shelf].holds(c.Doc):
				heap.Pop(q)
			case !c.settled:
				pairs, quotation := m.plan.closeness(c.Ref)
				c.Score, c.settled = (c.base+pairs+quotation)*linkFactor(m.plan.shelves[c.Shelf].Ranks[c.Doc]), true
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

// fill estimates every page that may match, and deals them into the buckets.
func (q *queue) fill(ctx context.Context) error {
	for s, c := range q.conditions {
		start, ranks := len(q.estimates), q.plan.shelves[s].Ranks
		q.estimates, q.starts = q.estimates[:start+len(ranks)], append(q.starts, int32(start))
		if c.maybe.None() {
			continue
		}
		estimates := q.estimates[start:]
		if err := q.estimate(ctx, s, c.maybe, estimates); err != nil {
			return err
		}
		for doc := range members(c.maybe) {
			e := &estimates[doc]
			bound := e.bound(ranks[doc])
			bucket := scoreBucket(bound)
			if q.order != ByScore {
				bucket = q.bucket(q.dateKey(Hit{Ref{int32(s), doc}, bound}))
			}
			e.next, q.heads[bucket] = q.heads[bucket], int32(start)+int32(doc)+1
		}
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

// bucket never falls as the key rises. Dates are dealt by the logarithm of their age.
func (q *queue) bucket(key float64) int {
	if q.order == ByScore {
		return scoreBucket(float32(key))
	}
	return buckets - 1 - logBucket(float32(max(1, q.now-key)), 1, 5)
}

func scoreBucket(score float32) int { return logBucket(score, 1.0/256, 6) }

// logBucket cuts each doubling from lowest up into 2 to the power of fineness buckets. The bits of a float are nearly its logarithm.
func logBucket(x, lowest float32, fineness int) int {
	const mantissaBits = 23
	return min(max(0, int(math.Float32bits(x))-int(math.Float32bits(lowest)))>>(mantissaBits-fineness), buckets-1)
}

// refill opens the buckets below the last opened one until the heap's top is the best of all
// pages. It reports false when none is left.
func (q *queue) refill(opened *int) bool {
	for *opened > 0 && (len(q.heap) == 0 || q.bucket(q.heap[0].key) < *opened) {
		*opened--
		for i := q.heads[*opened]; i != 0; i = q.estimates[i-1].next {
			q.heap = append(q.heap, q.candidate(i-1))
			heap.Fix(q, len(q.heap)-1)
		}
	}
	return len(q.heap) > 0
}

// candidate returns the page of an estimate.
func (q *queue) candidate(i int32) candidate {
	after, _ := slices.BinarySearch(q.starts, i+1)
	s, e := after-1, &q.estimates[i]
	ref := Ref{int32(s), uint32(i - q.starts[s])}
	hit := Hit{ref, e.bound(q.plan.shelves[s].Ranks[ref.Doc])}
	return candidate{Hit: hit, base: e.base, settled: e.slack == 0 && q.conditions[s].verify == nil, key: q.key(hit)}
}

func (q *queue) Less(i, j int) bool {
	a, b := &q.heap[i], &q.heap[j]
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
func (q *queue) Push(i any)    { q.heap = append(q.heap, i.(candidate)) }

// Pop drops the last entry, which nobody asks for.
func (q *queue) Pop() any {
	q.heap = q.heap[:len(q.heap)-1]
	return nil
}
