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
	"strconv"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/internal/match"
	"freshet/index/local/segment"
	"freshet/index/query"
	"freshet/index/score"
	"freshet/internal/page"
)

// maxCompletions is how many words the prefixes of one query may stand for.
const maxCompletions = 5000

// Plan implements engine.Plan.
type Plan struct {
	segments []SegmentView
	query    engine.Query
	weighed  *score.Query
	pages    int
	// hasFilter is set if the query has a filter anywhere.
	hasFilter bool

	terms map[query.WordKey]*term
	// scored is parallel to weighed.Terms. The excluded words are only in terms.
	scored      []*term
	completions int

	bySegment []segmentPlan
	page      features
	pool      *setPool
}

// segmentPlan is what a plan has looked up in one segment.
type segmentPlan struct {
	clauses []match.Clause[condition]
	// named lists, in order, the pages that have the whole query for a name.
	named []nameCount
}

type nameCount struct {
	doc   uint32
	count int32
}

// NewPlan looks up a query's words. All segments share one set of statistics.
func NewPlan(ctx context.Context, segments []SegmentView, q engine.Query) (*Plan, error) {
	p := &Plan{
		segments: segments, query: q, terms: map[query.WordKey]*term{},
		bySegment: make([]segmentPlan, len(segments)), pool: setPools.Get().(*setPool),
	}
	p.page.plan = p
	var languages analysis.Languages
	permitted := 0
	for _, seg := range segments {
		pages, in := seg.Size()
		permitted, languages = permitted+pages, languages|in
		p.pages += seg.Len()
	}
	for s, seg := range segments {
		sets := p.setsOf(ctx, s)
		if p.bySegment[s].clauses = match.Clauses(sets, q.Clauses, seg.Languages); sets.err != nil {
			return nil, sets.err
		}
	}
	p.weighed = score.NewQuery(q.Clauses, permitted, languages, func(w query.Word) score.Stats {
		t := p.terms[w.Key()]
		p.scored = append(p.scored, t)
		return t.stats(segments)
	})
	if err := p.findNamed(); err != nil {
		return nil, err
	}
	if q.Among != nil {
		p.confine(q.Among)
	} else if q.Order == engine.ByScore && !q.Counts {
		p.skipMirrors()
	}
	return p, ctx.Err()
}

// lookUp finds a word's postings in every segment, once for each plan.
func (p *Plan) lookUp(ctx context.Context, w query.Word) (*term, error) {
	if t := p.terms[w.Key()]; t != nil {
		return t, nil
	}
	t, fill := &term{at: Ref{Segment: -1}}, p.lookUpFinished
	if w.Prefix && w.Alternative {
		fill = p.lookUpUnfinished
	}
	if err := fill(ctx, w, t); err != nil {
		return nil, err
	}
	p.terms[w.Key()] = t
	p.findLost(w, t)
	return t, ctx.Err()
}

func (p *Plan) lookUpFinished(ctx context.Context, w query.Word, t *term) error {
	completions := 0
	for _, seg := range p.segments {
		postings, counted, err := p.postingsOf(ctx, w, seg)
		if err != nil {
			return err
		}
		t.postings, completions = append(t.postings, postings), max(completions, counted)
	}
	p.completions += completions
	return nil
}

// findLost notes the pages that have a word only from links that do not count.
func (p *Plan) findLost(w query.Word, t *term) {
	if p.query.IgnoreAnchors == nil {
		return
	}
	for _, url := range p.query.IgnoreAnchors(w) {
		for s, seg := range p.segments {
			doc, ok := seg.Find(url)
			if ref := (Ref{int32(s), uint32(doc)}); ok && seg.Visible.Test(uint(doc)) && !t.isWrittenIn(ref) {
				t.lose(ref)
			}
		}
	}
}

// lookUpUnfinished is for the prefix of a word that is being typed. It may be one letter, so no limit holds for it.
func (p *Plan) lookUpUnfinished(ctx context.Context, w query.Word, t *term) error {
	t.prefixed = map[int]*bitset.BitSet{}
	for s, seg := range p.segments {
		prefix, err := seg.Prefix(ctx, w.Form)
		if err != nil {
			return err
		}
		postings, err := seg.Postings(ctx, w.Form, prefix.Scored())
		if err != nil {
			return err
		}
		t.postings, t.prefixed[s] = append(t.postings, postings), prefix.Pages
	}
	return nil
}

// postingsOf also returns how many completions of a prefix count towards the limit.
func (p *Plan) postingsOf(ctx context.Context, w query.Word, seg SegmentView) (postings segment.Postings, completions int, err error) {
	var variants []segment.Variant
	switch {
	case w.Prefix:
		if variants, completions, err = seg.Completions(w.Form, maxCompletions+1); p.completions+completions > maxCompletions {
			err = query.Limit("limit.prefixes", "limit", strconv.Itoa(maxCompletions))
		}
	case w.Exact:
		variants, err = seg.ExactVariant(w.Form)
	case w.Loose:
		postings, err = seg.LooseWord(ctx, w)
		return postings, 0, err
	default:
		postings, err = seg.Word(ctx, w.Spelling)
		return postings, 0, err
	}
	if err == nil {
		postings, err = seg.Postings(ctx, w.Form, variants)
	}
	return postings, completions, err
}

func (p *Plan) findNamed() error {
	if p.weighed.Name == "" {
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
			alike = alike && !t.postings[s].SeparatesMirrors() && t.lost == nil && t.prefixed[s] == nil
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
