package rank

import (
	"math/bits"

	"freshet/index/analysis"
	"freshet/index/internal/prefetch"
	"freshet/index/local/segment"
	"freshet/index/score"
)

// byPage holds a number for each page of a block.
type byPage [segment.BlockPages]float32

// pageBounder is the part of a bounder that works on a batch of blocks.
type pageBounder struct {
	// located has, for each subset of the batch, a row of the scored terms.
	located []termInBlock
	// strengths holds, by term, its saturated frequency in those pages of the current block that have it.
	strengths []byPage
	bounds    byPage
}

type termInBlock struct{ all, exact segment.BlockList }

// locate finds the scored terms in each of a batch of blocks, and prefetches what ofPages reads.
func (b *bounder) locate(batch []boundedSubset) {
	terms := b.of.scored
	resize(&b.located, len(batch)*len(terms))
	resize(&b.strengths, len(terms))
	for i, s := range batch {
		row, seg := b.row(i), &b.of.segments[s.first.Segment]
		prefetch.Slice(seg.Boosts[s.first.plus(s.pages).Doc : int(s.first.Doc)+bits.Len64(s.pages)])
		for j, t := range terms {
			postings, in := &t.postings[s.first.Segment], &row[j]
			if in.all = postings.All.Block(s.block()); in.all.Pages&s.pages == 0 {
				in.exact = segment.BlockList{}
				continue
			}
			prefetch.Bytes(in.all.Impacts, bits.OnesCount64(in.all.Pages))
			if in.exact = in.all; postings.Exact != postings.All {
				in.exact = postings.Exact.Block(s.block())
				prefetch.Bytes(in.exact.Impacts, bits.OnesCount64(in.exact.Pages))
			}
		}
	}
}

func (b *bounder) row(i int) []termInBlock { return b.located[i*len(b.of.scored):][:len(b.of.scored)] }

// wordIn returns the pages of the i-th subset's block that have the word of a part, and what the word adds to the subset's bound.
func (b *bounder) wordIn(part int, s boundedSubset, i int) (holders uint64, adds float32) {
	term := b.parts[part].Term
	if holders = b.row(i)[term].all.Pages; s.pages&^holders == 0 || holders == 0 {
		return holders, 0
	}
	seg, postings := &b.of.segments[s.first.Segment], &b.of.scored[term].postings[s.first.Segment]
	block, all, exact := &seg.Blocks[s.block()], postings.All.MaxImpact(s.block()), postings.Exact.MaxImpact(s.block())
	return holders, b.weights.in(block.Languages)[part] * score.WordStrength(seg.saturated[all], seg.saturated[exact]) * block.MaxBoost
}

// ofPages bounds each page of the i-th subset of the batch. The other places of the result may hold anything.
func (b *bounder) ofPages(s boundedSubset, i int) *byPage {
	seg := &b.of.segments[s.first.Segment]
	b.bounds = byPage{}
	languages, pages := seg.Blocks[s.block()].Languages, s.pages
	for language := range (languages & b.weights.stopWordIn).All() {
		if these := pages & seg.InLanguage[language].Words()[s.block()]; these != 0 {
			b.sumPages(s.only(these), b.row(i), language.Set())
			pages &^= these
		}
	}
	if pages != 0 {
		b.sumPages(s.only(pages), b.row(i), analysis.AllLanguages)
	}
	if s.named {
		for _, n := range b.of.namedFrom(s.first) {
			if n.doc >= s.first.Doc+segment.BlockPages {
				break
			}
			b.bounds[n.doc-s.first.Doc] += b.ofName(seg.AnalyzedAs[n.doc].Set(), n.count)
		}
	}
	boosts := seg.Boosts[s.first.Doc:]
	for rest := s.pages; rest != 0; rest &= rest - 1 {
		b.bounds[firstOf(rest)] *= boosts[firstOf(rest)] * rounding
	}
	return &b.bounds
}

// firstOf returns the place in its block of the first of some pages, in a way that needs no bounds check.
func firstOf(pages uint64) int { return bits.TrailingZeros64(pages) & (segment.BlockPages - 1) }

// sumPages adds the query's parts but for the name to the bounds of some pages. It visits only the pages that have a part's words.
func (b *bounder) sumPages(s subset, terms []termInBlock, languages analysis.Languages) {
	seg, pages, weights := &b.of.segments[s.first.Segment], s.pages, b.weights.in(languages)
	for i, part := range b.parts {
		switch holders := pages; part.Feature {
		case score.Word: // these come first, and leave their strengths for the pairs
			if in := &terms[part.Term]; pages&in.all.Pages != 0 {
				b.bounds.addWord(in, pages, weights[i], seg.saturated, &b.strengths[part.Term])
			}
		case score.Pair:
			first, second := part.Words[0].Term, part.Words[1].Term
			if holders &= terms[first].all.Pages & terms[second].all.Pages; holders != 0 {
				b.bounds.addLesser(holders, weights[i]*score.PairStrength(1, 1), &b.strengths[first], &b.strengths[second])
			}
		case score.Phrase:
			holders &= b.mayQuote.in(s.first.Segment, s.block())
			for w := 0; w < len(part.Words) && holders != 0; w++ {
				holders &= terms[part.Words[w].Term].all.Pages
			}
			b.bounds.add(holders, weights[i])
		case score.Always:
			b.bounds.add(holders, weights[i])
		case score.Name: // left to ofPages
		}
	}
}

func (sums *byPage) addWord(in *termInBlock, pages uint64, weight float32, saturated *[256]float32, strengths *byPage) {
	all, exact := in.all, in.exact
	for rest := pages & all.Pages; rest != 0; rest &= rest - 1 {
		strength := saturated[all.Impact(rest&-rest)]
		strengths[firstOf(rest)] = strength
		sums[firstOf(rest)] += weight * strength
	}
	weight *= score.ExactWeight
	for rest := pages & exact.Pages; rest != 0; rest &= rest - 1 {
		sums[firstOf(rest)] += weight * saturated[exact.Impact(rest&-rest)]
	}
}

func (sums *byPage) add(pages uint64, weight float32) {
	for ; pages != 0; pages &= pages - 1 {
		sums[firstOf(pages)] += weight
	}
}

func (sums *byPage) addLesser(pages uint64, weight float32, a, b *byPage) {
	for ; pages != 0; pages &= pages - 1 {
		i := firstOf(pages)
		sums[i] += weight * min(a[i], b[i])
	}
}
