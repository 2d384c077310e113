package rank

import (
	"cmp"
	"slices"

	"freshet/index/local/segment"
	"freshet/index/score"
)

// A block's bound supposes that one page has every word at its best. Few pages do, so before its pages are
// bounded one by one, a block is split into those that have the heaviest words and those that lack one.

// maxSplits is how many words a block is split by. More would leave subsets too small to be worth it.
const maxSplits = 3

// blockSubset is some pages of a block, as bits.
type blockSubset struct {
	first Ref // of the block
	pages uint64
	// splits is how many of the heaviest words it has been split by.
	splits int
}

// appendHeaviest appends the parts of the words to split by, the heaviest first.
func (p *Plan) appendHeaviest(words []*score.Part) []*score.Part {
	if len(p.scored) < 2 {
		return words
	}
	for part := range p.weighed.Parts {
		if part.Feature == score.Word {
			words = append(words, part)
		}
	}
	slices.SortFunc(words, func(a, b *score.Part) int { return cmp.Compare(b.Weight, a.Weight) })
	return words[:min(len(words), maxSplits)]
}

// split returns those pages of a subset that have all the heaviest words. The others go back into
// the queue, with a bound that leaves out the word that they lack, and most never come up again.
func (q *queue) split(subset keyed[blockSubset]) uint64 {
	first, pages := subset.of.first, subset.of.pages
	seg, block := &q.plan.segments[first.Segment], first.Doc/segment.BlockPages
	for i := subset.of.splits; i < len(q.heaviest) && pages != 0; i++ {
		part := q.heaviest[i]
		postings := &q.plan.scored[part.Term].postings[first.Segment]
		holders, all := postings.All.Block(block)
		if holders == 0 || pages&^holders == 0 {
			continue
		}
		_, exact := postings.Exact.Block(block)
		weight := q.plan.weighed.MaxWeight(part, seg.Blocks[block].Languages) * seg.Blocks[block].MaxBoost
		without := subset.key - float64(weight*score.WordStrength(seg.saturated[all], seg.saturated[exact]))
		q.blocks.push(keyed[blockSubset]{without, blockSubset{first, pages &^ holders, i + 1}})
		pages &= holders
	}
	return pages
}
