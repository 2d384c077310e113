package rank

import (
	"math/bits"
	"slices"

	"freshet/index/analysis"
	"freshet/index/local/segment"
	"freshet/index/score"
)

// bounder computes upper bounds on the scores of many rows at once, from the impacts of the query's words in them.
// A row is a page, or a block with the most that any of its pages has of each thing.
type bounder struct {
	languages []analysis.Languages
	boosts    []float32
	names     []int32
	impacts   []segment.Impact // two columns for each scored term: of all its forms, and of the one that was typed
	bounds    []float32
}

func resize[T any](s *[]T, n int) { *s = slices.Grow(*s, max(0, n-len(*s)))[:n] }

func (b *bounder) reset(rows, terms int) {
	resize(&b.languages, rows)
	resize(&b.boosts, rows)
	resize(&b.names, rows)
	resize(&b.impacts, 2*terms*rows)
	resize(&b.bounds, rows)
	clear(b.names)
	clear(b.bounds)
}

func (b *bounder) columns(term int) (all, exact []segment.Impact) {
	rows := len(b.bounds)
	both := b.impacts[2*term*rows:]
	return both[:rows], both[rows : 2*rows]
}

// ofBlocks bounds the pages of each of some blocks of a segment, which are in order.
func (b *bounder) ofBlocks(p *Plan, s int32, blocks []uint32) []float32 {
	b.reset(len(blocks), len(p.scored))
	summaries, named := p.segments[s].Blocks, p.bySegment[s].named
	for row, block := range blocks {
		b.languages[row], b.boosts[row] = summaries[block].Languages, summaries[block].MaxBoost
		for ; len(named) > 0 && named[0].doc/segment.BlockPages <= block; named = named[1:] {
			if named[0].doc/segment.BlockPages == block {
				b.names[row] = max(b.names[row], named[0].count)
			}
		}
	}
	for i, t := range p.scored {
		all, exact := b.columns(i)
		t.postings[s].All.MaxImpacts(all, blocks)
		t.postings[s].Exact.MaxImpacts(exact, blocks)
	}
	return b.bound(p.weighed, p.segments[s].saturated)
}

// ofPages bounds some pages, given as bits, of the block that starts at first.
func (b *bounder) ofPages(p *Plan, first Ref, pages uint64) []float32 {
	b.reset(bits.OnesCount64(pages), len(p.scored))
	seg, block := &p.segments[first.Segment], first.Doc/segment.BlockPages
	languages, boosts, rest := seg.AnalyzedAs[first.Doc:], seg.Boosts[first.Doc:], pages
	for row := range b.boosts {
		i := bits.TrailingZeros64(rest)
		b.languages[row], b.boosts[row], rest = languages[i].Set(), boosts[i], rest&(rest-1)
	}
	for _, n := range p.namedFrom(first) {
		if n.doc >= first.Doc+segment.BlockPages {
			break
		}
		if bit := uint64(1) << (n.doc - first.Doc); pages&bit != 0 {
			b.names[bits.OnesCount64(pages&(bit-1))] = n.count
		}
	}
	for i, t := range p.scored {
		all, exact := b.columns(i)
		t.postings[first.Segment].All.Impacts(all, block, pages)
		t.postings[first.Segment].Exact.Impacts(exact, block, pages)
	}
	return b.bound(p.weighed, seg.saturated)
}

// bound sums the query's parts, each at the greatest strength that the impacts allow.
func (b *bounder) bound(q *score.Query, saturated *[256]float32) []float32 {
	const rounding = 1.0001 // a bound and its score are summed in different orders
	for part := range q.Parts {
		b.add(q, part, saturated)
	}
	for row, boost := range b.boosts {
		b.bounds[row] *= boost * rounding
	}
	return b.bounds
}

func (b *bounder) add(q *score.Query, part *score.Part, saturated *[256]float32) {
	// Slicing to one length spares the loops their bounds checks.
	bounds := b.bounds
	languages := b.languages[:len(bounds)]
	switch part.Feature {
	case score.Word:
		all, exact := b.columns(part.Term)
		all, exact = all[:len(bounds)], exact[:len(bounds)]
		for row := range bounds {
			bounds[row] += part.Weight * score.Share(languages[row], part.StopWordIn) * score.WordStrength(saturated[all[row]], saturated[exact[row]])
		}
	case score.Pair:
		first, _ := b.columns(part.Words[0].Term)
		second, _ := b.columns(part.Words[1].Term)
		first, second = first[:len(bounds)], second[:len(bounds)]
		for row := range bounds {
			most := saturated[min(uint(first[row]), uint(second[row]))]
			bounds[row] += q.MaxWeight(part, languages[row]) * score.PairStrength(most, most)
		}
	case score.Phrase:
		for row := range bounds {
			if !slices.ContainsFunc(part.Words, func(w score.Placed) bool { return b.impacts[2*w.Term*len(bounds)+row] == 0 }) {
				bounds[row] += q.MaxWeight(part, languages[row])
			}
		}
	case score.Name:
		for row, count := range b.names {
			if count > 0 {
				bounds[row] += q.MaxWeight(part, languages[row]) * score.Saturate(float32(count))
			}
		}
	case score.Always:
		for row := range bounds {
			bounds[row] += q.MaxWeight(part, languages[row])
		}
	}
}
