package remote

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"freshet/index/internal/rank"
	"freshet/internal/page"
)

// Wish says what a search is to return.
type Wish struct {
	Order                  rank.Order
	Hits                   int
	Total, Counts, Explain bool
}

// Matches are the first pages of each group that match, in order.
type Matches struct {
	Hits  []Hit
	Total int
	// LowerBound is set if there may be more than Total.
	LowerBound bool
	Counts     Counts
}

// Hit is a page that matches.
type Hit struct {
	Card
	Score float32
	// Missing holds the places in the query of the clauses that a partial match lacks.
	Missing []page.Span
	Factors []rank.Factor
}

var orders = map[rank.Order][]object{
	rank.ByScore:      {{"_score": "desc"}, {lengthField: "asc"}, {urlField: "asc"}},
	rank.ByPublished:  {{publishedField: "desc"}, {"_score": "desc"}, {lengthField: "asc"}, {urlField: "asc"}},
	rank.BySearchable: {{searchableField: "desc"}, {urlField: "asc"}},
}

// Full returns the pages that meet the whole query. A page may lack the stop words of its language.
func (p *Plan) Full(ctx context.Context, w Wish) (Matches, error) {
	for _, t := range p.terms {
		if _, excused := p.excused(t); t.word != nil && t.word.Holders == 0 && !excused {
			return Matches{}, nil
		}
	}
	return p.find(ctx, p.full(), false, w)
}

// Partial returns the pages that lack some of the wanted words, less the duplicates of the full matches, which must all be given.
func (p *Plan) Partial(ctx context.Context, w Wish, full []Hit) (Matches, error) {
	if !slices.ContainsFunc(p.terms, func(t term) bool { return t.wanted }) || len(p.terms) == 1 {
		return Matches{}, nil
	}
	var folded []int64
	for _, hit := range full {
		folded = append(folded, hit.Group)
	}
	return p.find(ctx, p.partial(folded), true, w)
}

func termName(i int) string    { return "t" + strconv.Itoa(i) }
func scoringName(i int) string { return "s" + strconv.Itoa(i) }

func (p *Plan) find(ctx context.Context, matching clause, partial bool, w Wish) (m Matches, err error) {
	b := boolean{filter: []clause{matching}}
	for i, s := range p.scoring {
		if w.Explain {
			s.clause = named(scoringName(i), s.clause)
		}
		b.should = append(b.should, s.clause)
	}
	search := cardsOf(clause{kind: "function_score", body: object{"query": b.clause().json(), "field_value_factor": object{"field": liftField}}}, w.Hits)
	search["sort"], search["track_scores"], search["collapse"] = orders[w.Order], w.Order != rank.ByScore, object{"field": groupField}
	if w.Total && !w.Counts {
		search["aggs"] = object{groupField: totalAggregation()}
	}
	answer, err := p.one(ctx, search)
	if err != nil {
		return m, err
	}
	for _, found := range answer.Hits.Hits {
		e, err := readEntry(found)
		if err != nil {
			return m, err
		}
		hit := Hit{Card: e.Card, Score: found.Score}
		if partial {
			hit.Missing = p.missing(hit, found.Matched)
		}
		if w.Explain {
			hit.Factors = p.factors(hit, found.Matched)
		}
		m.Hits = append(m.Hits, hit)
	}
	m.Total, m.LowerBound = len(m.Hits), len(m.Hits) == w.Hits
	switch {
	case w.Counts:
		m.LowerBound = false
		m.Total, m.Counts, err = p.countResults(ctx, matching)
	case w.Total && m.LowerBound:
		var groups groupCounts
		groups, err = groupsIn(answer)
		m.Total, m.LowerBound = groups.All, groups.All >= maxTotal
	}
	return m, err
}

func (p *Plan) missing(hit Hit, matched map[string]float32) (spans []page.Span) {
	var places []int
	for i, t := range p.terms {
		if _, held := matched[termName(i)]; t.wanted && !held && (t.word == nil || !t.word.Minor.Has(hit.Grammar)) {
			places = append(places, t.places...)
		}
	}
	slices.Sort(places)
	for _, i := range places {
		spans = rank.AppendSpan(spans, p.query[i].Span)
	}
	return spans
}

func (p *Plan) factors(hit Hit, matched map[string]float32) (factors []rank.Factor) {
	for i, s := range p.scoring {
		value := matched[scoringName(i)]
		if last := len(factors) - 1; last >= 0 && factors[last].Name == s.name {
			factors[last].Value += value
		} else if value > 0 {
			factors = append(factors, rank.Factor{Name: s.name, Value: value, Detail: s.detail})
		}
	}
	if hit.Rank > 0 {
		factors = append(factors, rank.Factor{
			Name: "links", Value: hit.Score * (1 - 1/rank.LinkFactor(hit.Rank)), Detail: fmt.Sprintf("link score %.2f of 1", hit.Rank),
		})
	}
	return factors
}
