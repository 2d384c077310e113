package rank

import (
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"iter"
	"math"
	"math/bits"
	"sync"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/engine"
	"freshet/index/local/segment"
	"freshet/index/score"
)

// scoredDoc is a page with its score, or with a bound on that.
type scoredDoc struct {
	Ref
	score float32
}

// queue finds matches in order of falling key. It has three heaps, and always works on the highest key of any:
// it opens a block into its pages, or scores a page, or yields a scored page, which nothing can then overtake.
type queue struct {
	*Matches
	order    engine.Order
	yielded  *bitset.BitSet // groups
	heaviest []*score.Part

	blocks maxHeap[blockSubset]
	pages  maxHeap[int]       // opened blocks by their best page, as indexes into opened
	hits   []keyed[scoredDoc] // by container/heap, since they need ties broken
	opened []openBlock

	bounder bounder
	numbers []uint32
}

var queues = sync.Pool{New: func() any { return &queue{} }}

// Ranked implements engine.Matches.
func (m *Matches) Ranked(ctx context.Context) iter.Seq2[engine.Match, error] {
	return func(yield func(engine.Match, error) bool) {
		q := queues.Get().(*queue)
		defer q.release()
		q.Matches, q.order, q.yielded = m, m.plan.query.Order, m.takenGroups()
		if q.order == engine.ByScore {
			q.heaviest = m.plan.appendHeaviest(q.heaviest)
		}
		q.boundBlocks()
		for ctx.Err() == nil {
			switch block, page := q.blocks.best(), q.pages.best(); {
			case len(q.hits) > 0 && q.hits[0].key > max(block, page):
				hit := q.hits[0].of
				if heap.Pop(q); q.yielded.Test(q.group(hit.Ref)) {
					continue
				}
				q.yielded.Set(q.group(hit.Ref))
				if !yield(engine.Match{Record: m.plan.record(hit.Ref), Score: hit.score, ID: hit.ID(), Group: uint64(q.group(hit.Ref))}, nil) {
					return
				}
			case block > page:
				q.open(q.blocks.pop())
			case len(q.pages) > 0:
				q.scorePage(q.takeBest())
			default:
				return
			}
		}
		yield(engine.Match{}, ctx.Err())
	}
}

func (q *queue) release() {
	clear(q.heaviest[:cap(q.heaviest)])
	q.Matches, q.yielded, q.heaviest = nil, nil, q.heaviest[:0]
	q.blocks, q.pages, q.opened, q.hits = q.blocks[:0], q.pages[:0], q.opened[:0], q.hits[:0]
	queues.Put(q)
}

// boundBlocks queues every block in which a page may match.
func (q *queue) boundBlocks() {
	for s, c := range q.conditions {
		seg, words := int32(s), c.maybe.Words()
		q.numbers = q.numbers[:0]
		for block, pages := range words {
			if pages != 0 {
				q.numbers = append(q.numbers, uint32(block))
			}
		}
		for i, bound := range q.bounder.ofBlocks(q.plan, seg, q.numbers) {
			first, key := Ref{seg, q.numbers[i] * segment.BlockPages}, float64(bound)
			if q.order != engine.ByScore {
				key = q.latest(first, words[q.numbers[i]], bound)
			}
			q.blocks = append(q.blocks, keyed[blockSubset]{key, blockSubset{first: first, pages: words[q.numbers[i]]}})
		}
	}
	q.blocks.init()
}

// latest returns the greatest date key among some pages of a block.
func (q *queue) latest(first Ref, pages uint64, bound float32) float64 {
	key := math.Inf(-1)
	for ; pages != 0; pages &= pages - 1 {
		key = max(key, q.dateKey(scoredDoc{first.plus(pages), bound}))
	}
	return key
}

// plus returns the first of some pages of the block that starts at r.
func (r Ref) plus(pages uint64) Ref {
	return Ref{r.Segment, r.Doc + uint32(bits.TrailingZeros64(pages))}
}

// open bounds each page of a subset that is left after splitting it.
func (q *queue) open(subset keyed[blockSubset]) {
	first, pages := subset.of.first, q.split(subset)
	if pages == 0 {
		return
	}
	resize(&q.opened, len(q.opened)+1)
	b := &q.opened[len(q.opened)-1]
	b.first, b.left = first, pages
	for _, bound := range q.bounder.ofPages(q.plan, first, pages) {
		ref := first.plus(pages)
		b.keys[ref.Doc%segment.BlockPages] = q.key(scoredDoc{ref, bound})
		pages &= pages - 1
	}
	q.pages.push(keyed[int]{b.findBest(), len(q.opened) - 1})
}

// takeBest takes the page with the highest bound out of the opened blocks.
func (q *queue) takeBest() Ref {
	at := q.pages[0].of
	b := &q.opened[at]
	ref := b.first.plus(1 << b.best)
	if b.left &^= 1 << b.best; b.left == 0 {
		q.pages.pop()
	} else {
		q.pages.siftDown(0, keyed[int]{b.findBest(), at})
	}
	return ref
}

func (q *queue) scorePage(ref Ref) {
	if !q.yielded.Test(q.group(ref)) && q.Holds(ref) {
		hit := scoredDoc{ref, q.plan.Score(ref)}
		q.hits = append(q.hits, keyed[scoredDoc]{q.key(hit), hit})
		heap.Fix(q, len(q.hits)-1)
	}
}

func (q *queue) group(ref Ref) uint { return uint(q.plan.segments[ref.Segment].Groups[ref.Doc]) }

// key is what a hit is ordered by. It never falls as the score rises.
func (q *queue) key(h scoredDoc) float64 {
	if q.order != engine.ByScore {
		return q.dateKey(h)
	}
	return float64(h.score)
}

// dateKey is in seconds, with a fraction for the score if that counts. An undated page is from the year 1.
func (q *queue) dateKey(h scoredDoc) float64 {
	seg, doc := &q.plan.segments[h.Segment], int(h.Doc)
	if q.order == engine.BySearchable {
		searchable := seg.Searchable(doc)
		return float64(searchable.Unix()) + float64(searchable.Nanosecond())/1e9
	}
	return float64(seg.Published(doc).Unix()) + float64(h.score)/(1+float64(h.score))
}

func (q *queue) Less(i, j int) bool {
	a, b := &q.hits[i], &q.hits[j]
	if a.key != b.key {
		return a.key > b.key
	}
	inA, inB := &q.plan.segments[a.of.Segment], &q.plan.segments[b.of.Segment]
	x, y := inA.URLBytes(int(a.of.Doc)), inB.URLBytes(int(b.of.Doc))
	first := len(x) - len(y)
	if q.order == engine.BySearchable {
		first = inB.Searchable(int(b.of.Doc)).Compare(inA.Searchable(int(a.of.Doc)))
	}
	return cmp.Or(first, bytes.Compare(x, y)) < 0
}

func (q *queue) Len() int      { return len(q.hits) }
func (q *queue) Swap(i, j int) { q.hits[i], q.hits[j] = q.hits[j], q.hits[i] }
func (q *queue) Push(hit any)  { q.hits = append(q.hits, hit.(keyed[scoredDoc])) }

// Pop drops the last hit. The queue has read it from the top already.
func (q *queue) Pop() any {
	q.hits = q.hits[:len(q.hits)-1]
	return nil
}
