package index

import (
	"cmp"
	"context"
	"slices"

	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/internal/match"
	"freshet/index/meaning"
	"freshet/index/query"
)

func (f *finder) meaningSearch(vector []float32, head []candidate) meaning.Search {
	s := meaning.Search{Query: vector, Depth: askedPlain, Floor: meaningFloor}
	for _, c := range head {
		s.URLs = append(s.URLs, c.URL)
	}
	var filters []query.Node
	for _, c := range f.clauses {
		if c.Occur != query.Should && !c.ChoosesCollections() {
			s.Depth = askedWithConditions
		}
		if c.Occur == query.Must {
			filters = append(filters, c.Node)
		}
	}
	// The engine has the last word. This only keeps the pages that must fail from taking the places of others.
	s.Accept = func(p *meaning.Page) bool {
		r := document.Record{URL: p.URL, Collection: p.Collection}
		return !f.r.Hidden.Has(p.URL, p.Source) && !slices.ContainsFunc(filters, func(node query.Node) bool { return failsByAddress(&r, node) })
	}
	return s
}

// failsByAddress reports whether a page's URL and collection are enough to tell that it fails a node.
func failsByAddress(r *document.Record, node query.Node) bool {
	switch n := node.(type) {
	case query.Filter:
		return (n.Operator == query.Site || n.Operator == query.InURL || n.Operator == query.Collection) && !match.Passes(r, &n)
	case query.Any:
		return !slices.ContainsFunc(n, func(choice query.Node) bool { return !failsByAddress(r, choice) })
	}
	return false
}

// nearPages returns the nearest pages that meet the query's conditions and are not in the head, with their scores by words.
func (f *finder) nearPages(ctx context.Context, nearest []meaning.Match, byURL map[string]meaning.Match, head []candidate) ([]candidate, error) {
	if len(nearest) == 0 {
		return nil, nil
	}
	plan, err := f.planAmong(ctx, nearest)
	if err != nil {
		return nil, err
	}
	matches, err := firstMatches(ctx, plan.Relaxed, len(nearest))
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(matches, func(a, b engine.Match) int { return cmp.Compare(byURL[b.URL].Similarity, byURL[a.URL].Similarity) })
	matches = slices.DeleteFunc(matches[:min(len(matches), headByMeaning)], func(m engine.Match) bool {
		return slices.ContainsFunc(head, func(c candidate) bool { return c.Group == m.Group })
	})
	if len(matches) == 0 {
		return nil, nil
	}
	tiers, err := f.tiersOf(ctx, plan)
	if err != nil {
		return nil, err
	}
	added, err := rerank(ctx, plan, matches, f.r.Query)
	for i := range added {
		c := &added[i]
		c.plan, c.tier, c.discount = plan, meaningMatch, 1
		if listed, ok := tiers[c.Group]; ok {
			c.ID, c.tier = listed.id, listed.tier // a cluster says which words are missing only of a partial match
		}
		if c.Lang != "" && c.Lang == f.r.ReaderLanguage {
			c.byLanguage, c.Score = (languageBoost-1)*c.Score, languageBoost*c.Score
		}
	}
	return added, err
}

// planAmong plans the query for some pages alone, as loosely as the list of its matches takes it.
func (f *finder) planAmong(ctx context.Context, pages []meaning.Match) (_ engine.Plan, err error) {
	if f.loose == nil {
		if f.clauses, err = f.index.loosen(ctx, f.clauses); err != nil {
			return nil, err
		}
	}
	q := engine.Query{Clauses: f.clauses, IgnoreAnchors: f.index.ignoreAnchors, Depth: len(pages) + 1, Explain: f.r.Explain}
	if f.partly != nil {
		q.Clauses = f.partly
	}
	for _, m := range pages {
		q.Among = append(q.Among, m.URL)
	}
	plan, err := f.index.Plan(ctx, q)
	if err == nil {
		f.plans = append(f.plans, plan)
	}
	return plan, err
}

type listedMatch struct {
	tier tier
	id   uint64
}

// tiersOf returns, by group, those of a plan's pages that the words would list too.
func (f *finder) tiersOf(ctx context.Context, plan engine.Plan) (map[uint64]listedMatch, error) {
	tiers := map[uint64]listedMatch{}
	note := func(matches engine.Matches, t tier) error {
		for m, err := range matches.Ranked(ctx) {
			if err != nil {
				return err
			}
			tiers[m.Group] = listedMatch{t, m.ID}
		}
		_, _, err := matches.Total(ctx) // which Partial needs
		return err
	}
	matches, err := plan.Full(ctx)
	if err == nil {
		err = note(matches, looseMatch)
	}
	if err != nil || f.partly == nil {
		return tiers, err
	}
	if matches, err = matches.Partial(ctx); err != nil {
		return nil, err
	}
	return tiers, note(matches, partialMatch)
}
