package remote

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"freshet/index/internal/opensearch"
	"freshet/index/internal/rank"
	"freshet/internal/page"
)

const (
	// exactGroups is the most that the cluster counts all but exactly. Larger totals are within about 1%.
	exactGroups = 40_000
	// maxCounted is how many values of a filter are counted for a search.
	maxCounted = 200
)

// Wish says what a search is to return.
type Wish struct {
	Order                  rank.Order
	Hits                   int
	Total, Counts, Explain bool
}

// Matches are the first pages of each group that match, in order.
type Matches struct {
	Hits   []Hit
	Total  int
	Counts Counts
}

// Add puts other matches after these.
func (m *Matches) Add(other Matches) {
	m.Hits, m.Total = append(m.Hits, other.Hits...), m.Total+other.Total
	add := func(into, from map[string]int) {
		for value, n := range from {
			into[value] += n
		}
	}
	add(m.Counts.Sites, other.Counts.Sites)
	add(m.Counts.Languages, other.Counts.Languages)
	add(m.Counts.Types, other.Counts.Types)
}

// Counts holds the number of pages with each value of the filters.
type Counts struct{ Sites, Languages, Types map[string]int }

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
			return Matches{Counts: countsOf(opensearch.Answer{})}, nil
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
	search["aggs"] = aggregations(w)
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
	if m.Total = len(m.Hits); m.Total == w.Hits {
		m.Total = max(m.Total, answer.Aggregations[groupField].Value)
	}
	m.Counts = countsOf(answer)
	return m, nil
}

func aggregations(w Wish) object {
	groups := func(exact int) object {
		return object{"cardinality": object{"field": groupField, "precision_threshold": exact}}
	}
	all := object{}
	if w.Total {
		all[groupField] = groups(exactGroups)
	}
	if w.Counts {
		for _, field := range []string{siteField, langField, typeField} {
			all[field] = object{
				"terms": object{"field": field, "size": maxCounted, "collect_mode": "breadth_first"},
				"aggs":  object{"inner": groups(exactGroups / 4)},
			}
		}
	}
	return all
}

func countsOf(a opensearch.Answer) Counts {
	by := func(field string) map[string]int {
		pages := map[string]int{}
		for _, bucket := range a.Aggregations[field].Buckets {
			if pages[bucket.Key] = bucket.Count; bucket.Inner != nil {
				pages[bucket.Key] = min(bucket.Count, bucket.Inner.Value)
			}
		}
		return pages
	}
	return Counts{by(siteField), by(langField), by(typeField)}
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
