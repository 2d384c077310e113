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

// matches implements engine.Matches. They come from the cluster all at once.
type matches struct {
	plan *plan
	// start and end are the place of the hits in the plan's.
	start, end int
	total      int
	lowerBound bool
	counts     engine.Counts
}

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
	m := &matches{plan: p, start: len(p.hits), total: len(answer.Hits.Hits)}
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

func (m *matches) Ranked(context.Context) iter.Seq2[engine.Match, error] {
	return func(yield func(engine.Match, error) bool) {
		for id := m.start; id < m.end; id++ {
			if h := &m.plan.hits[id]; !yield(engine.Match{Record: &h.Record, Score: h.score, ID: uint64(id), Group: uint64(h.group)}, nil) {
				return
			}
		}
	}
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
