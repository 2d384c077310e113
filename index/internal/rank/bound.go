package rank

import (
	"math/bits"
	"slices"
	"sort"

	"freshet/index/analysis"
	"freshet/index/internal/part"
)

// sheet bounds the scores of many rows at once, from the levels of the query's words in them.
// A row is a page, or a block with the most that any of its pages has of each thing.
type sheet struct {
	languages    []analysis.Languages
	ranks, names []float32
	levels       []part.Level // two columns for each scored term: of all its forms, and of the typed one

	sums, whole, bounds []float32
}

func resize[T any](s *[]T, n int) { *s = slices.Grow(*s, max(0, n-len(*s)))[:n] }

func (s *sheet) reset(rows, terms int) {
	resize(&s.languages, rows)
	resize(&s.levels, 2*terms*rows)
	resize(&s.ranks, rows)
	resize(&s.sums, 3*rows)
	clear(s.sums)
	s.names, s.whole, s.bounds = s.sums[:rows], s.sums[rows:2*rows], s.sums[2*rows:]
}

func (s *sheet) columns(t *term) (all, typed []part.Level) {
	rows := len(s.ranks)
	both := s.levels[2*t.number*rows:]
	return both[:rows], both[rows : 2*rows]
}

// ofBlocks bounds the pages of each of some blocks of a shelf, which are in order.
func (s *sheet) ofBlocks(p *Plan, shelf int32, blocks []uint32) []float32 {
	s.reset(len(blocks), len(p.scored))
	summaries, named := p.shelves[shelf].Blocks, p.named[shelf]
	for row, block := range blocks {
		s.languages[row], s.ranks[row] = summaries[block].Languages, summaries[block].Rank
		for ; len(named) > 0 && named[0].doc/part.BlockPages <= block; named = named[1:] {
			if named[0].doc/part.BlockPages == block {
				s.names[row] = max(s.names[row], named[0].strength)
			}
		}
	}
	for _, t := range p.scored {
		all, typed := s.columns(t)
		t.postings[shelf].All.Maxima(all, blocks)
		t.postings[shelf].Typed.Maxima(typed, blocks)
	}
	return s.bound(p, p.shelves[shelf].saturated)
}

// ofPages bounds some pages of one block, which are given as its word of a set.
func (s *sheet) ofPages(p *Plan, shelf int32, block uint32, pages uint64) []float32 {
	s.reset(bits.OnesCount64(pages), len(p.scored))
	first, on := block*part.BlockPages, &p.shelves[shelf]
	languages, ranks, rest := on.Languages[first:], on.Ranks[first:], pages
	for row := range s.ranks {
		i := bits.TrailingZeros64(rest)
		s.languages[row], s.ranks[row], rest = languages[i].Set(), ranks[i], rest&(rest-1)
	}
	for _, n := range namedFrom(p.named[shelf], first) {
		if n.doc >= first+part.BlockPages {
			break
		}
		if bit := uint64(1) << (n.doc - first); pages&bit != 0 {
			s.names[bits.OnesCount64(pages&(bit-1))] = n.strength
		}
	}
	for _, t := range p.scored {
		all, typed := s.columns(t)
		t.postings[shelf].All.Levels(all, block, pages)
		t.postings[shelf].Typed.Levels(typed, block, pages)
	}
	return s.bound(p, on.saturated)
}

func namedFrom(named []naming, doc uint32) []naming {
	return named[sort.Search(len(named), func(i int) bool { return named[i].doc >= doc }):]
}

// bound is Plan.Score with every frequency at its ceiling, and the words standing as well as they could.
func (s *sheet) bound(p *Plan, saturated *[256]float32) []float32 {
	const rounding = 1.0001 // a bound and its score are summed in different orders
	bounds := s.bounds
	languages, whole := s.languages[:len(bounds)], s.whole[:len(bounds)]
	for _, t := range p.scored {
		all, typed := s.columns(t)
		all, typed = all[:len(bounds)], typed[:len(bounds)]
		full, minor := t.idf*t.repeats, t.minor
		for row := range bounds {
			weight := full * shareIn(languages[row], minor)
			whole[row] += weight
			bounds[row] += weight * (saturated[all[row]] + typedWeight*saturated[typed[row]])
		}
	}
	for _, r := range p.pairs {
		a, _ := s.columns(r.a)
		b, _ := s.columns(r.b)
		a, b = a[:len(bounds)], b[:len(bounds)]
		full, minor := (orderedWeight+nearWeight)*min(r.a.idf, r.b.idf), r.a.minor|r.b.minor
		for row := range bounds {
			bounds[row] += full * shareIn(languages[row], minor) * saturated[min(uint(a[row]), uint(b[row]))]
		}
	}
	for row := range bounds {
		bonus := nameWeight * s.names[row]
		if p.quotation != nil && s.holdsAll(row) {
			bonus += quotationWeight
		}
		if len(p.scored) == 0 {
			bounds[row] = filterScore
		}
		bounds[row] = (bounds[row] + bonus*whole[row]) * linkFactor(s.ranks[row]) * rounding
	}
	return bounds
}

func (s *sheet) holdsAll(row int) bool {
	for i := row; i < len(s.levels); i += 2 * len(s.ranks) {
		if s.levels[i] == 0 {
			return false
		}
	}
	return true
}
