package rank

import (
	"math/bits"
	"slices"

	"freshet/index/local/segment"
)

// batchSize is how many blocks are opened together, and how many pages are scored together, so that their reads from memory overlap.
const batchSize, maxBatch = 16, 24

// queue finds matches in order of falling score. It files blocks and pages by their bounds, and scored pages by their scores,
// and lowers a level through them all. What the level has reached is due: a block is opened into its pages, and a page is scored.
// When only scored pages are due, nothing can overtake them.
type queue struct {
	*ranking
	bounder
	level int
	// scale turns a score into its level.
	scale float32

	blocks buckets[boundedSubset]
	pages  buckets[Ref]
	hits   buckets[scoredPage]

	dueBlocks []boundedSubset
	duePages  []Ref
	dueHits   []scoredPage
	final     pageHeap[float32]
}

type scoredPage struct {
	Ref
	score float32
}

// rank yields the matches among some subsets, which are in order.
func (q *queue) rank(r *ranking, subsets []subset) bool {
	q.start(r, subsets)
	for q.level > 0 {
		q.descend()
		for len(q.dueBlocks) > 0 {
			if q.openSome(); !q.goesOn() {
				return false
			}
		}
		if len(q.duePages) < batchSize && !q.mayHaveEnough() && q.level > 0 {
			continue
		}
		if !q.scoreDue() || !q.yieldDue() {
			return false
		}
		if q.level > 0 && r.findQuoting() {
			q.start(r, subsets) // now that the bounds are lower
		}
	}
	return true
}

func (q *queue) start(r *ranking, subsets []subset) {
	q.ranking, q.mayQuote, q.level = r, r.quoting, levels
	q.blocks.reset()
	q.pages.reset()
	q.hits.reset()
	q.dueBlocks, q.duePages, q.dueHits = q.dueBlocks[:0], q.duePages[:0], q.dueHits[:0]
	bounded, most := q.ofBlocks(r.plan, subsets)
	q.scale = (levels - 1) / max(most, 1e-20)
	for _, s := range bounded {
		q.blocks.file(q.levelOf(s.bound), s)
	}
}

func (q *queue) levelOf(score float32) int { return min(int(score*q.scale), levels-1) }

// mayHaveEnough reports whether what is due could be all that the search still wants. Waiting for a full batch would then be a waste.
func (q *queue) mayHaveEnough() bool { return len(q.duePages)+len(q.dueHits) >= max(q.wanted, 1) }

// descend lowers the level until there is something worth doing.
func (q *queue) descend() {
	for q.level > 0 {
		q.level--
		if q.blocks.latest[q.level]|q.pages.latest[q.level]|q.hits.latest[q.level] == 0 {
			continue
		}
		q.dueBlocks = q.blocks.appendLevel(q.dueBlocks, q.level)
		q.duePages = q.pages.appendLevel(q.duePages, q.level)
		q.dueHits = q.hits.appendLevel(q.dueHits, q.level)
		if len(q.dueBlocks) >= batchSize/2 || len(q.duePages) >= batchSize || q.mayHaveEnough() {
			return
		}
	}
}

// openSome bounds each page of a batch of the blocks that are due.
func (q *queue) openSome() {
	var room [batchSize]boundedSubset
	rest := max(0, len(q.dueBlocks)-batchSize)
	batch := room[:0]
	for _, s := range q.dueBlocks[rest:] {
		if s.subset = q.mayMatch(s.subset); s.pages != 0 {
			batch = append(batch, s)
		}
	}
	q.dueBlocks = q.dueBlocks[:rest]
	q.locate(batch)
	for i, s := range batch {
		s.pages = q.split(s, i)
		bounds := q.ofPages(s, i)
		for rest := s.pages; rest != 0; rest &= rest - 1 {
			if ref, level := s.first.plus(rest), q.levelOf(bounds[bits.TrailingZeros64(rest)%segment.BlockPages]); level < q.level {
				q.pages.file(level, ref)
			} else {
				q.duePages = append(q.duePages, ref)
			}
		}
	}
}

// split returns those pages of the i-th subset of a batch that have all the heaviest words. A block's bound supposes that one page has
// every word at its best, and few do. The others are filed again, with a bound that leaves out the word that they lack, and most never come up.
func (q *queue) split(s boundedSubset, i int) uint64 {
	const leastShare = 0.125 // a bound that falls by less soon comes up again
	for ; int(s.splits) < len(q.heaviest); s.splits++ {
		holders, adds := q.wordIn(q.heaviest[s.splits], s, i)
		without := s
		without.pages, without.bound, without.splits = s.pages&^holders, s.bound-adds, s.splits+1
		if level := q.levelOf(max(without.bound, 0)); without.pages != 0 && adds > leastShare*s.bound && level < q.level {
			q.blocks.file(level, without)
			s.pages &= holders
		}
	}
	return s.pages
}

func (q *queue) scoreDue() bool {
	p := q.plan
	for batch := range slices.Chunk(q.duePages, maxBatch) {
		batch = slices.DeleteFunc(batch, q.isSpent)
		p.readAhead(p.scored, batch)
		for i, ref := range batch {
			if p.turnTo(i, ref); !q.try(ref) {
				continue
			}
			hit := scoredPage{ref, p.Score(ref)}
			if level := q.levelOf(hit.score); level < q.level {
				q.hits.file(level, hit)
			} else {
				q.dueHits = append(q.dueHits, hit)
			}
		}
		if q.settleIfRare(); !q.goesOn() {
			return false
		}
	}
	q.duePages = q.duePages[:0]
	return true
}

func (q *queue) yieldDue() bool {
	segments := q.plan.segments
	q.final.segments, q.final.entries = segments, q.final.entries[:0]
	for _, hit := range slices.DeleteFunc(q.dueHits, func(hit scoredPage) bool { return q.isFolded(hit.Ref) }) {
		q.final.entries = append(q.final.entries, keyed[float32]{segments[hit.Segment].ScoreKey(hit.Doc, hit.score), hit.Ref, hit.score})
	}
	q.dueHits = q.dueHits[:0]
	q.final.init()
	for _, hit := range q.final.entries[:min(len(q.final.entries), 2*batchSize)] {
		segments[hit.Segment].PrefetchRecord(int(hit.Doc))
	}
	for len(q.final.entries) > 0 {
		if hit := q.final.pop(); !q.isFolded(hit.Ref) && !q.emit(hit.Ref, hit.with) {
			return false
		}
	}
	return true
}
