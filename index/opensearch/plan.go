package opensearch

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"freshet/index/internal/engine"
	"freshet/index/internal/match"
	"freshet/index/query"
	"freshet/index/score"
)

const (
	// maxLeaves leaves a margin below the 1,024 clauses that a cluster allows by default.
	maxLeaves = 1000
	// maxShouldLeaves is how many of them a query's words may take. Of a longer query, a full match needs only the rarest.
	maxShouldLeaves = 400
)

// plan implements engine.Plan.
type plan struct {
	*View
	query   engine.Query
	weighed *score.Query
	sets    clauseSets
	// among is the pages that the query may find.
	among clause
	// clauses are the query's own, and sent holds those of them that go to the cluster, by their index.
	clauses []match.Clause[clause]
	sent    []int
	// names holds, for each Should clause that is sent, the name by which a partial match says that it meets it.
	names   map[int]string
	scoring []scoring
	// completions holds the commonest forms that begin with some of the query's prefixes.
	completions map[string][]string
	// hits holds what came back so far. An engine.Match's ID is its index.
	hits []hit
	// texts holds those that were read last, by their match's ID.
	texts map[uint64]*text
}

// Plan implements engine.View. It asks the cluster how many pages hold each word.
func (v *View) Plan(ctx context.Context, q engine.Query) (engine.Plan, error) {
	pages, docFreqs, err := v.countPages(ctx, q)
	if err != nil {
		return nil, err
	}
	p := v.newPlan(q, pages, docFreqs)
	if err := p.completePrefixes(ctx); err != nil {
		return nil, err
	}
	if !q.Unranked {
		p.chooseScoring()
	}
	return p, nil
}

func (v *View) newPlan(q engine.Query, pages int, docFreqs map[query.WordKey]int) *plan {
	p := &plan{View: v, query: q, sets: clauseSets{v, q.IgnoreAnchors}, names: map[int]string{}}
	p.weighed = score.NewQuery(q.Clauses, pages, v.languageSet, func(w query.Word) score.Stats {
		return score.Stats{DocFreq: docFreqs[w.Key()]}
	})
	var controls []string
	for _, t := range p.weighed.Terms {
		if q.Controls && !t.Prefix && !t.Synonym {
			controls = append(controls, t.Form)
		}
	}
	p.among, p.clauses = v.visible(controls...), match.Clauses[clause](p.sets, q.Clauses, v.languageSet)
	if q.Among != nil {
		p.among = allOf(p.among, withIDs(idsOf(q.Among)))
	}
	p.chooseSent()
	return p
}

// docFreq returns the most pages that a clause can match, as far as its words tell.
func (p *plan) docFreq(c match.Clause[clause]) int {
	most := math.MaxInt
	for _, w := range query.Words(c.Node) {
		most = min(most, p.weighed.TermOf(w).DocFreq)
	}
	return most
}

// chooseSent leaves out the Should clauses that are a stop word in every page, and the commonest if there are too many.
func (p *plan) chooseSent() {
	var should []int
	room, names := maxShouldLeaves, map[string]string{}
	// A repeated clause gets the same name, so it is sent once and takes room once.
	takeRoom := func(c clause) (name string) {
		key := c.key()
		if names[key] == "" {
			room, names[key] = room-c.leaves, "c"+strconv.Itoa(len(names))
		}
		return names[key]
	}
	for i, c := range p.clauses {
		switch {
		case c.Occur != query.Should:
			if p.sent = append(p.sent, i); c.Occur == query.Must && len(query.Words(c.Node)) > 0 {
				takeRoom(c.Pages)
			}
		case c.OptionalIn == 0 || c.OptionalIn != p.languageSet:
			should = append(should, i)
		}
	}
	slices.SortStableFunc(should, func(a, b int) int { return cmp.Compare(p.docFreq(p.clauses[a]), p.docFreq(p.clauses[b])) })
	for n, i := range should {
		name := takeRoom(p.clauses[i].Pages)
		if room < 0 && n > 0 {
			break
		}
		p.sent, p.names[i] = append(p.sent, i), name
	}
}

func (p *plan) full() clause {
	clauses := make([]match.Clause[clause], len(p.sent))
	for n, i := range p.sent {
		clauses[n] = p.clauses[i]
	}
	return match.Full(p.sets, p.among, clauses)
}

// partial matches the partial matches, given the groups of all the full ones.
func (p *plan) partial(taken []int64) clause {
	clauses := make([]match.Clause[clause], len(p.sent))
	for n, i := range p.sent {
		if clauses[n] = p.clauses[i]; clauses[n].Occur == query.Should {
			clauses[n].Pages = named(p.names[i], clauses[n].Pages)
		}
	}
	return match.Partial(p.sets, allOf(p.among, p.sets.Not(oneOf(groupField, taken...))), clauses)
}

// UnknownWords implements engine.Plan.
func (p *plan) UnknownWords() []query.Word {
	return slices.DeleteFunc(query.MainWords(p.query.Clauses), func(w query.Word) bool { return w.Prefix || p.weighed.TermOf(w).DocFreq > 0 })
}

// Close implements engine.Plan.
func (p *plan) Close() {}
