package opensearch

import (
	"context"
	"iter"
	"strconv"

	"freshet/index/internal/engine"
	"freshet/index/internal/match"
	"freshet/index/query"
	"freshet/index/score"
	"freshet/internal/page"
)

// hit is a page that a search found.
type hit struct {
	storedPage
	score float32
	// matched holds the named clauses that it meets, with their scores.
	matched map[string]float32
}

// matches implements engine.Matches. As many as the query's Depth come from the cluster at once.
type matches struct {
	plan     *plan
	matching clause
	// start and end are the place of the hits in the plan's.
	start, end int
	total      int
	lowerBound bool
	counts     engine.Counts
}

// maxRanked is how many matches there are for a caller that reads on past its query's Depth.
const maxRanked = 1000

var orders = map[engine.Order][]object{
	engine.ByScore:      {{"_score": "desc"}, {lengthField: "asc"}, {urlField: "asc"}},
	engine.ByPublished:  {{publishedField: "desc"}, {"_score": "desc"}, {lengthField: "asc"}, {urlField: "asc"}},
	engine.BySearchable: {{searchableField: "desc"}, {urlField: "asc"}},
}

// Full implements engine.Plan.
func (p *plan) Full(ctx context.Context) (engine.Matches, error) {
	for _, i := range p.sent {
		if c := p.clauses[i]; c.Occur == query.Should && c.OptionalIn == 0 && len(c.Substitutes) == 0 {
			if w, ok := c.Node.(query.Word); ok && p.weighed.TermOf(w).DocFreq == 0 {
				return &matches{plan: p, counts: countsOf(nil)}, nil
			}
		}
	}
	return p.find(ctx, p.full(), p.query.Counts)
}

// Relaxed implements engine.Plan.
func (p *plan) Relaxed(ctx context.Context) (engine.Matches, error) {
	return p.find(ctx, match.Relaxed(p.sets, p.among, p.clauses), false)
}

// Partial implements engine.Matches.
func (m *matches) Partial(ctx context.Context) (engine.Matches, error) {
	p, should, withWords := m.plan, 0, 0
	for _, i := range p.sent {
		if c := p.clauses[i]; c.Occur == query.Should {
			should++
		} else if c.Occur == query.Must && len(query.Words(c.Node)) > 0 {
			withWords++
		}
	}
	if should == 0 || should+withWords == 1 { // no page can have some of the words and lack others
		return &matches{plan: p}, nil
	}
	var taken []int64
	for _, h := range p.hits[m.start:m.end] {
		taken = append(taken, h.group)
	}
	return p.find(ctx, p.partial(taken), false)
}

func scoringName(i int) string { return "s" + strconv.Itoa(i) }

// request returns the search for the first page of each group that a clause matches.
func (p *plan) request(matching clause) object {
	b := boolQuery{filter: []clause{matching}}
	for i, s := range p.scoring {
		if p.query.Explain {
			s.clause = named(scoringName(i), s.clause)
		}
		b.should = append(b.should, s.clause)
	}
	boosted := newClause("function_score", object{"query": b.clause().json(), "field_value_factor": object{"field": boostField}}, 0)
	search := searchFor(boosted, p.query.Depth)
	search["sort"], search["track_scores"], search["collapse"] = orders[p.query.Order], p.query.Order != engine.ByScore, object{"field": groupField}
	return search
}

func (p *plan) find(ctx context.Context, matching clause, withCounts bool) (*matches, error) {
	search := p.request(matching)
	if p.query.Total && !withCounts {
		search["aggs"] = object{groupField: totalAggregation()}
	}
	answer, err := p.search(ctx, search)
	if err != nil {
		return nil, err
	}
	m := &matches{plan: p, matching: matching, start: len(p.hits), total: len(answer.Hits.Hits)}
	for _, found := range answer.Hits.Hits {
		stored, err := readPage(found)
		if err != nil {
			return nil, err
		}
		p.hits = append(p.hits, hit{stored, found.Score, found.Matched})
	}
	m.end, m.lowerBound = len(p.hits), m.total == p.query.Depth
	switch {
	case withCounts:
		m.lowerBound = false
		m.total, m.counts, err = p.countResults(ctx, matching)
	case p.query.Total && m.lowerBound:
		var groups groupCounts
		groups, err = groupsIn(answer)
		m.total, m.lowerBound = groups.All, groups.All >= maxTotal
	}
	return m, err
}

func (m *matches) Ranked(ctx context.Context) iter.Seq2[engine.Match, error] {
	return func(yield func(engine.Match, error) bool) {
		each := func(start, end int) bool {
			for id := start; id < end; id++ {
				if h := &m.plan.hits[id]; !yield(engine.Match{Record: &h.Record, Score: h.score, ID: uint64(id), Group: uint64(h.group)}, nil) {
					return false
				}
			}
			return true
		}
		if !each(m.start, m.end) || m.end-m.start < m.plan.query.Depth || m.plan.query.Depth >= maxRanked {
			return
		}
		start := len(m.plan.hits)
		if err := m.findDeeper(ctx); err != nil {
			yield(engine.Match{}, err)
			return
		}
		each(start, len(m.plan.hits))
	}
}

// findDeeper adds the matches after the first to the plan's hits. It asks for the first again, since the index may have changed.
func (m *matches) findDeeper(ctx context.Context) error {
	search := m.plan.request(m.matching)
	search["size"] = maxRanked
	answer, err := m.plan.search(ctx, search)
	if err != nil {
		return err
	}
	groups, urls := map[int64]bool{}, map[string]bool{}
	for _, h := range m.plan.hits[m.start:m.end] {
		groups[h.group], urls[h.URL] = true, true
	}
	for _, found := range answer.Hits.Hits {
		stored, err := readPage(found)
		if err != nil {
			return err
		}
		if !groups[stored.group] && !urls[stored.URL] {
			m.plan.hits = append(m.plan.hits, hit{stored, found.Score, found.Matched})
		}
	}
	return nil
}

func (m *matches) Total(context.Context) (n int, exact bool, err error) {
	return m.total, !m.lowerBound, nil
}

func (m *matches) Counts(context.Context) (engine.Counts, error) { return m.counts, nil }

// Missing implements engine.Plan. A clause that was not sent is not reported.
func (p *plan) Missing(m engine.Match) []page.Span {
	return match.Missing(p.clauses, m.AnalyzedAs, func(i int) bool {
		_, met := p.hits[m.ID].matched[p.names[i]]
		return met || p.names[i] == ""
	})
}

// Explain implements engine.Plan.
func (p *plan) Explain(m engine.Match) []score.Factor {
	factors := make([]score.Factor, len(p.scoring))
	for i, s := range p.scoring {
		factors[i] = p.weighed.Factor(s.part, p.hits[m.ID].matched[scoringName(i)])
	}
	return score.Explanation(factors, m.Record)
}
