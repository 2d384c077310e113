package rank

import (
	"cmp"
	"slices"

	"freshet/index/internal/part"
)

// maxLeaders is how many words a block is split by. More would leave pieces too small to be worth it.
const maxLeaders = 3

// piece is some pages of a block, as its word of a set.
type piece struct {
	first Ref // of the block
	pages uint64
	// split is the number of leaders that its pages all have, or all lack.
	split int
}

// leaders returns the weightiest words.
func (p *Plan) leaders() []*term {
	if len(p.scored) < 2 {
		return nil
	}
	terms := slices.Clone(p.scored)
	slices.SortFunc(terms, func(a, b *term) int { return cmp.Compare(b.idf*b.repeats, a.idf*a.repeats) })
	return terms[:min(len(terms), maxLeaders)]
}

// narrow returns the pages of a piece that have every leader left to it. The others go back
// into the queue under a bound without the word that they lack, and most never come up again.
func (q *queue) narrow(whole promise[piece]) uint64 {
	shelf, block := &q.plan.shelves[whole.of.first.Shelf], whole.of.first.Doc/part.BlockPages
	summary, pages := shelf.Blocks[block], whole.of.pages
	for i := whole.of.split; i < len(q.leaders) && pages != 0; i++ {
		t := q.leaders[i]
		postings := &t.postings[whole.of.first.Shelf]
		held, all := postings.All.Block(block)
		if held == 0 || pages&^held == 0 {
			continue
		}
		_, typed := postings.Typed.Block(block)
		weight := t.idf * t.repeats * shareIn(summary.Languages, t.minor) * linkFactor(summary.Rank)
		lacking := whole.key - float64(weight*(shelf.saturated[all]+typedWeight*shelf.saturated[typed]))
		q.closed.push(promise[piece]{lacking, piece{whole.of.first, pages &^ held, i + 1}})
		pages &= held
	}
	return pages
}
