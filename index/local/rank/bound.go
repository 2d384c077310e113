package rank

import (
	"cmp"
	"slices"

	"freshet/index/analysis"
	"freshet/index/local/segment"
	"freshet/index/score"
)

const (
	// rounding covers that a bound and its score are summed in different orders.
	rounding = 1.0001
	// maxSplits is how many words a block is split by. More would leave subsets too small to be worth it.
	maxSplits = 3
)

// boundedSubset is some pages of a block, with a bound on their scores.
type boundedSubset struct {
	subset
	bound float32
	// named is set if the pages have the query for a name. Otherwise none has.
	named bool
	// splits is how many of the heaviest words it has been split by.
	splits uint8
}

// bounder computes upper bounds on scores from the impacts of the query's words: first of blocks, and then of the pages in some of those.
type bounder struct {
	of    *Plan
	parts []*score.Part
	// heaviest holds the places in parts of the words to split by, the heaviest first.
	heaviest []int
	weights  partWeights
	mayQuote quotingSets

	// These have a row for each subset of one segment.
	blocks    []uint32
	languages []analysis.Languages
	impacts   []segment.Impact // two columns for each scored term: of all its forms, and of the one that was typed
	sums      []float32
	bounded   []boundedSubset

	pageBounder
}

// resize leaves anything in the elements that it adds.
func resize[T any](s *[]T, n int) {
	if n > cap(*s) {
		*s = slices.Grow(*s, n-len(*s))
	}
	*s = (*s)[:n]
}

func (b *bounder) prepare(p *Plan) {
	b.of, b.parts, b.heaviest = p, b.parts[:0], b.heaviest[:0]
	for part := range p.weighed.Parts {
		if part.Feature == score.Word && len(p.scored) > 1 {
			b.heaviest = append(b.heaviest, len(b.parts))
		}
		b.parts = append(b.parts, part)
	}
	slices.SortFunc(b.heaviest, func(i, j int) int { return cmp.Compare(b.parts[j].Weight, b.parts[i].Weight) })
	b.heaviest = b.heaviest[:min(len(b.heaviest), maxSplits)]
	b.weights.reset(p.weighed, b.parts)
}

// ofBlocks bounds some subsets, which are in order, and returns the highest bound too. Pages with the query for a name are set apart.
func (b *bounder) ofBlocks(p *Plan, subsets []subset) (_ []boundedSubset, most float32) {
	if b.of != p {
		b.prepare(p)
	}
	b.bounded = b.bounded[:0]
	for len(subsets) > 0 {
		s := subsets[0].first.Segment
		n, _ := slices.BinarySearchFunc(subsets, s+1, func(a subset, s int32) int { return cmp.Compare(a.first.Segment, s) })
		b.sumBlocks(s, subsets[:n])
		most = max(most, b.addNames(s, subsets[:n]))
		subsets = subsets[n:]
	}
	return b.bounded, most
}

func (b *bounder) columns(term int) (all, exact []segment.Impact) {
	rows := len(b.sums)
	both := b.impacts[2*term*rows:]
	return both[:rows], both[rows : 2*rows]
}

// sumBlocks sums the query's parts but for the name, each at the greatest strength that a block's impacts allow.
func (b *bounder) sumBlocks(s int32, subsets []subset) {
	seg, rows := &b.of.segments[s], len(subsets)
	resize(&b.blocks, rows)
	resize(&b.languages, rows)
	resize(&b.sums, rows)
	resize(&b.impacts, 2*len(b.of.scored)*rows)
	for row, subset := range subsets {
		b.blocks[row], b.languages[row], b.sums[row] = subset.block(), seg.Blocks[subset.block()].Languages, 0
	}
	for i, t := range b.of.scored {
		all, exact := b.columns(i)
		t.postings[s].All.MaxImpacts(all, b.blocks)
		t.postings[s].Exact.MaxImpacts(exact, b.blocks)
	}
	for i := range b.parts {
		b.addPart(i, s)
	}
}

func (b *bounder) addPart(i int, s int32) {
	// Slicing to one length spares the loops their bounds checks.
	part, sums, saturated := b.parts[i], b.sums, b.of.segments[s].saturated
	languages := b.languages[:len(sums)]
	switch part.Feature {
	case score.Word:
		all, exact := b.columns(part.Term)
		all, exact = all[:len(sums)], exact[:len(sums)]
		for row := range sums {
			sums[row] += part.Weight * score.Share(languages[row], part.StopWordIn) * score.WordStrength(saturated[all[row]], saturated[exact[row]])
		}
	case score.Pair:
		first, _ := b.columns(part.Words[0].Term)
		second, _ := b.columns(part.Words[1].Term)
		first, second = first[:len(sums)], second[:len(sums)]
		for row := range sums {
			most := saturated[min(uint(first[row]), uint(second[row]))]
			sums[row] += b.weights.in(languages[row])[i] * score.PairStrength(most, most)
		}
	case score.Phrase:
		for row := range sums {
			lacks := func(w score.Placed) bool { return b.impacts[2*w.Term*len(sums)+row] == 0 }
			if b.mayQuote.in(s, b.blocks[row]) != 0 && !slices.ContainsFunc(part.Words, lacks) {
				sums[row] += b.weights.in(languages[row])[i]
			}
		}
	case score.Always:
		for row := range sums {
			sums[row] += b.weights.in(languages[row])[i]
		}
	case score.Name: // left to addNames
	}
}

// addNames turns the sums into bounds, and returns the highest.
func (b *bounder) addNames(s int32, subsets []subset) (most float32) {
	summaries, names := b.of.segments[s].Blocks, b.of.namedFrom(subsets[0].first)
	for row, subset := range subsets {
		var named uint64
		var count int32
		for ; len(names) > 0 && names[0].doc/segment.BlockPages <= subset.block(); names = names[1:] {
			if names[0].doc >= subset.first.Doc {
				named, count = named|1<<(names[0].doc-subset.first.Doc), max(count, names[0].count)
			}
		}
		boost := summaries[subset.block()].MaxBoost * rounding
		if named &= subset.pages; named != 0 {
			bound := (b.sums[row] + b.ofName(b.languages[row], count)) * boost
			b.bounded, most = append(b.bounded, boundedSubset{subset: subset.only(named), bound: bound, named: true}), max(most, bound)
		}
		if bound := b.sums[row] * boost; subset.pages != named {
			if b.bounded = append(b.bounded, boundedSubset{subset: subset.only(^named), bound: bound}); bound > most {
				most = bound
			}
		}
	}
	return most
}

// ofName bounds what a page in some languages gains by having the query for a name so often.
func (b *bounder) ofName(languages analysis.Languages, count int32) (sum float32) {
	for i, part := range b.parts {
		if part.Feature == score.Name {
			sum += b.weights.in(languages)[i] * score.Saturate(float32(count))
		}
	}
	return sum
}

// partWeights keeps the greatest weight of each of a query's parts in each set of languages.
type partWeights struct {
	query *score.Query
	parts []*score.Part
	// stopWordIn holds the languages in which a word of the query is a stop word. All others weigh alike.
	stopWordIn analysis.Languages
	byKey      map[analysis.Languages][]float32

	lastLanguages analysis.Languages
	last          []float32
}

func (w *partWeights) reset(q *score.Query, parts []*score.Part) {
	if clear(w.byKey); w.byKey == nil {
		w.byKey = map[analysis.Languages][]float32{}
	}
	w.query, w.parts, w.stopWordIn, w.lastLanguages = q, parts, 0, 0
	for i := range q.Terms {
		w.stopWordIn |= q.Terms[i].StopWordIn
	}
}

// in takes a set that is not empty.
func (w *partWeights) in(languages analysis.Languages) []float32 {
	if languages != w.lastLanguages {
		w.turnTo(languages)
	}
	return w.last
}

func (w *partWeights) turnTo(languages analysis.Languages) {
	key := languages
	if languages&^w.stopWordIn != 0 {
		key = analysis.AllLanguages
	}
	if w.lastLanguages, w.last = languages, w.byKey[key]; w.last != nil {
		return
	}
	w.last = make([]float32, len(w.parts))
	for i, part := range w.parts {
		w.last[i] = w.query.MaxWeight(part, key)
	}
	w.byKey[key] = w.last
}
