package rank

import (
	"cmp"
	"container/heap"
	"context"
	"iter"
	"math"
	"math/bits"
	"strings"
	"sync"

	"github.com/bits-and-blooms/bitset"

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

// queue finds hits by falling key. It always works on whatever promises most: it opens a block
// into its pages, or settles a page into a hit. A hit is next once nothing else can reach its key.
type queue struct {
	*Matches
	order Order
	shown *bitset.BitSet // groups

	leaders []*term
	closed  promises[piece]
	opened  promises[int] // by their places in keys
	keys    []blockKeys
	hits    []keyedHit // a heap

	sheet   sheet
	numbers []uint32
}

type keyedHit struct {
	Hit
	key float64
}

var queues = sync.Pool{New: func() any { return &queue{} }}

// Ranked yields the first page of each group, in order.
func (m *Matches) Ranked(ctx context.Context, order Order) iter.Seq2[Hit, error] {
	return func(yield func(Hit, error) bool) {
		q := queues.Get().(*queue)
		defer func() {
			q.Matches, q.shown, q.leaders = nil, nil, nil
			q.closed, q.opened, q.keys, q.hits = q.closed[:0], q.opened[:0], q.keys[:0], q.hits[:0]
			queues.Put(q)
		}()
		q.Matches, q.order, q.shown = m, order, m.foldedCopy()
		if order == ByScore {
			q.leaders = m.plan.leaders()
		}
		q.boundBlocks()
		for ctx.Err() == nil {
			switch block, page := q.closed.best(), q.opened.best(); {
			case len(q.hits) > 0 && q.hits[0].key > max(block, page):
				hit := q.hits[0].Hit
				if heap.Pop(q); q.shown.Test(q.group(hit.Ref)) {
					continue
				}
				if q.shown.Set(q.group(hit.Ref)); !yield(hit, nil) {
					return
				}
			case block > page:
				q.open(q.closed.pop())
			case len(q.opened) > 0:
				q.settle(q.takeBest())
			default:
				return
			}
		}
		yield(Hit{}, ctx.Err())
	}
}

// boundBlocks queues every block in which a page may match.
func (q *queue) boundBlocks() {
	for s, c := range q.conditions {
		shelf, words := int32(s), c.maybe.Words()
		q.numbers = q.numbers[:0]
		for block, pages := range words {
			if pages != 0 {
				q.numbers = append(q.numbers, uint32(block))
			}
		}
		for i, bound := range q.sheet.ofBlocks(q.plan, shelf, q.numbers) {
			first, key := Ref{shelf, q.numbers[i] * part.BlockPages}, float64(bound)
			if q.order != ByScore {
				key = q.latest(first, words[q.numbers[i]], bound)
			}
			q.closed = append(q.closed, promise[piece]{key, piece{first: first, pages: words[q.numbers[i]]}})
		}
	}
	q.closed.arrange()
}

// latest returns the greatest date key among some pages of a block.
func (q *queue) latest(first Ref, pages uint64, bound float32) float64 {
	key := math.Inf(-1)
	for ; pages != 0; pages &= pages - 1 {
		key = max(key, q.dateKey(Hit{first.plus(pages), bound}))
	}
	return key
}

// plus returns the first of some pages of the block that starts at r.
func (r Ref) plus(pages uint64) Ref { return Ref{r.Shelf, r.Doc + uint32(bits.TrailingZeros64(pages))} }

// open bounds each page of the most promising part of a piece.
func (q *queue) open(whole promise[piece]) {
	first, pages := whole.of.first, q.narrow(whole)
	if pages == 0 {
		return
	}
	resize(&q.keys, len(q.keys)+1)
	b := &q.keys[len(q.keys)-1]
	b.first, b.left = first, pages
	for _, bound := range q.sheet.ofPages(q.plan, first.Shelf, first.Doc/part.BlockPages, pages) {
		ref := first.plus(pages)
		b.keys[ref.Doc%part.BlockPages] = q.key(Hit{ref, bound})
		pages &= pages - 1
	}
	q.opened.push(promise[int]{b.findBest(), len(q.keys) - 1})
}

// takeBest takes the most promising page out of the opened blocks.
func (q *queue) takeBest() Ref {
	at := q.opened[0].of
	b := &q.keys[at]
	ref := b.first.plus(1 << b.best)
	if b.left &^= 1 << b.best; b.left == 0 {
		q.opened.pop()
	} else {
		q.opened.sink(0, promise[int]{b.findBest(), at})
	}
	return ref
}

func (q *queue) settle(ref Ref) {
	if !q.shown.Test(q.group(ref)) && q.Holds(ref) {
		hit := Hit{ref, q.plan.Score(ref)}
		q.hits = append(q.hits, keyedHit{hit, q.key(hit)})
		heap.Fix(q, len(q.hits)-1)
	}
}

func (q *queue) group(ref Ref) uint { return uint(q.plan.shelves[ref.Shelf].Groups[ref.Doc]) }

func (q *queue) doc(ref Ref) *part.Doc { return &q.plan.shelves[ref.Shelf].Docs[ref.Doc] }

// key is what a hit is ordered by. It never falls as the score rises.
func (q *queue) key(h Hit) float64 {
	if q.order != ByScore {
		return q.dateKey(h)
	}
	return float64(h.Score)
}

// dateKey is in seconds, with a fraction for the score if that counts. An undated page is from the year 1.
func (q *queue) dateKey(h Hit) float64 {
	doc := q.doc(h.Ref)
	if q.order == BySearchable {
		return float64(doc.Searchable.Unix()) + float64(doc.Searchable.Nanosecond())/1e9
	}
	return float64(doc.Published.Unix()) + float64(h.Score)/(1+float64(h.Score))
}

func (q *queue) Less(i, j int) bool {
	a, b := &q.hits[i], &q.hits[j]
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

func (q *queue) Len() int      { return len(q.hits) }
func (q *queue) Swap(i, j int) { q.hits[i], q.hits[j] = q.hits[j], q.hits[i] }
func (q *queue) Push(hit any)  { q.hits = append(q.hits, hit.(keyedHit)) }

// Pop drops the last hit, which nobody asks for.
func (q *queue) Pop() any {
	q.hits = q.hits[:len(q.hits)-1]
	return nil
}
