// Package rank finds the pages of some segments that match a query, and yields them best first.
//
// Matching is arithmetic on bit sets. Ranking is a best-first search over upper bounds, like block-max WAND:
// the words' impacts bound the scores in each block of pages, and then of each page in the best blocks. Only a page
// whose bound comes out on top has its counts and positions read, yet the order is exactly that of scoring them all.
package rank

import (
	"context"
	"slices"
	"sort"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/internal/match"
	"freshet/index/query"
	"freshet/index/score"
	"freshet/internal/page"
)

// Plan implements engine.Plan.
type Plan struct {
	segments []SegmentView
	query    engine.Query
	weighed  *score.Query
	// hasFilter is set if the query has a filter anywhere.
	hasFilter bool

	terms map[query.WordKey]*term
	// scored is parallel to weighed.Terms. The excluded words are only in terms.
	scored      []*term
	completions int
	// inPhrases holds the terms that decide most doubtful matches, and aheadOf those that were last read ahead.
	inPhrases, aheadOf []*term

	bySegment []segmentPlan
	page      features
	pool      *workspace

	// Tallies speeds up the counts of a query without words. It may be nil.
	Tallies *Tallies
}

// segmentPlan is what a plan has looked up in one segment.
type segmentPlan struct {
	clauses []match.Clause[condition]
	// named lists, in order, the pages that have the whole query for a name.
	named   []nameCount
	phrases []phraseProgress
}

// phraseProgress is the pages that have a phrase's words, and those of them in which it has been looked for.
type phraseProgress struct{ candidates, checked *bitset.BitSet }

type nameCount struct {
	doc   uint32
	count int32
}

// NewPlan looks up a query's words and weighs them. All segments share one set of statistics.
func NewPlan(ctx context.Context, segments []SegmentView, q engine.Query) (*Plan, error) {
	p, err := NewUnweighedPlan(ctx, segments, q)
	if err != nil {
		return nil, err
	}
	var languages analysis.Languages
	permitted := 0
	for _, seg := range segments {
		pages, in := seg.Size()
		permitted, languages = permitted+pages, languages|in
	}
	p.weighed = score.NewQuery(q.Clauses, permitted, languages, func(w query.Word) score.Stats {
		t := p.terms[w.Key()]
		p.scored = append(p.scored, t)
		return t.stats(segments)
	})
	if err := p.findNamed(); err != nil {
		return nil, err
	}
	return p, nil
}

// NewUnweighedPlan returns a plan whose matches can be counted, but not ranked.
func NewUnweighedPlan(ctx context.Context, segments []SegmentView, q engine.Query) (*Plan, error) {
	p := &Plan{
		segments: segments, query: q, terms: map[query.WordKey]*term{},
		bySegment: make([]segmentPlan, len(segments)), pool: workspaces.Get().(*workspace),
	}
	p.page.plan = p
	for s, seg := range segments {
		sets := p.setsOf(ctx, s)
		if p.bySegment[s].clauses = match.Clauses(sets, q.Clauses, seg.Languages); sets.err != nil {
			return nil, sets.err
		}
	}
	if q.Among != nil {
		p.confine(q.Among)
	} else if q.Order == engine.ByScore && !q.Counts {
		p.skipMirrors()
	}
	return p, ctx.Err()
}

func (p *Plan) findNamed() error {
	if p.weighed.Name == "" || p.query.Unranked {
		return nil
	}
	for s, seg := range p.segments {
		named := &p.bySegment[s].named
		err := seg.Visit(document.Names, p.weighed.Name, func(doc uint32, count int) { *named = append(*named, nameCount{doc, int32(count)}) })
		if err != nil {
			return err
		}
	}
	return nil
}

// namedFrom returns the pages of a segment, from one on, that have the query for a name.
func (p *Plan) namedFrom(ref Ref) []nameCount {
	named := p.bySegment[ref.Segment].named
	return named[sort.Search(len(named), func(i int) bool { return named[i].doc >= ref.Doc }):]
}

// confine leaves only the pages at some URLs visible.
func (p *Plan) confine(urls []string) {
	p.segments = slices.Clone(p.segments)
	for s, seg := range p.segments {
		pages := p.pool.empty(seg.Len())
		for _, url := range urls {
			if doc, ok := seg.Find(url); ok && seg.Visible.Test(uint(doc)) {
				pages.Set(uint(doc))
			}
		}
		p.segments[s].Visible = pages
	}
}

// skipMirrors leaves mirrors out of the matches, if the query cannot tell them from their originals.
// That changes neither the number of matches nor their order by score.
func (p *Plan) skipMirrors() {
	if p.hasFilter {
		return
	}
	p.segments = slices.Clone(p.segments)
	for s, seg := range p.segments {
		alike := seg.withoutMirrors != nil
		for _, t := range p.terms {
			alike = alike && !t.postings[s].SeparatesMirrors() && t.lost == nil && t.prefixed == nil
		}
		if alike {
			p.segments[s].Visible = seg.withoutMirrors
		}
	}
}

func (p *Plan) record(ref Ref) *document.Record { return p.segments[ref.Segment].Record(int(ref.Doc)) }

// Score returns the score of a page, whether or not it matches.
func (p *Plan) Score(ref Ref) float32 {
	seg := &p.segments[ref.Segment]
	return p.weighed.Score(p.featuresOf(ref), seg.AnalyzedAs[ref.Doc]) * seg.Boosts[ref.Doc]
}

// Explain implements engine.Plan.
func (p *Plan) Explain(m engine.Match) []score.Factor {
	return p.weighed.Explain(p.featuresOf(refOf(m)), m.Record)
}

// Missing implements engine.Plan.
func (p *Plan) Missing(m engine.Match) []page.Span {
	ref := refOf(m)
	clauses := p.bySegment[ref.Segment].clauses
	return match.Missing(clauses, m.AnalyzedAs, func(i int) bool { return clauses[i].Pages.holds(ref.Doc) })
}

// UnknownWords implements engine.Plan.
func (p *Plan) UnknownWords() (words []query.Word) {
	for _, w := range query.MainWords(p.query.Clauses) {
		known, t := w.Prefix, p.terms[w.Key()]
		for s, postings := range t.postings {
			known = known || postings.All.Intersects(t.lessLost(p.segments[s].Visible, s, p.pool))
		}
		if !known {
			words = append(words, w)
		}
	}
	return words
}
