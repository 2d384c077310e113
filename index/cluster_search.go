package index

import (
	"context"
	"errors"

	"freshet/index/internal/opensearch"
	"freshet/index/internal/rank"
	"freshet/index/internal/remote"
	"freshet/index/query"
)

// remoteView is a view of an index on a cluster.
type remoteView struct{ *remote.View }

func (c *clustered) Search(ctx context.Context, r Request) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	result, err := remoteView{c.index.View()}.search(ctx, r)
	if err != nil {
		return Result{Hits: []Hit{}}, fromCluster(err)
	}
	return result, nil
}

func (v remoteView) search(ctx context.Context, r Request) (Result, error) {
	if len(r.CopiesOf) > 0 {
		groups, err := v.Groups(ctx, r.CopiesOf)
		return copiesResult(groups), err
	}
	q, err := r.parse()
	if err != nil {
		return Result{}, err
	}
	plan, err := v.Plan(ctx, q, r.findsControls())
	if err != nil {
		return Result{}, err
	}
	spread, wanted := r.Spread && r.Sort == ByRelevance, r.Offset+r.Limit
	wish := remote.Wish{Order: orders[r.Sort], Hits: max(wanted, few), Total: r.Counts || !r.NoTotal, Counts: r.Counts, Explain: r.Explain}
	if spread {
		wish.Hits = max(wanted, spreadDepth)
	}
	matches, err := plan.Full(ctx, wish)
	if err != nil {
		return Result{}, err
	}
	top := arranged(matches.Hits, 0, nil, spread, r.Sort)
	result := Result{Total: matches.Total, TotalIsLowerBound: matches.LowerBound}
	if r.Counts {
		result.Counts = new(ordered(matches.Counts))
	}
	if len(top) < few && r.Sort != ByNews {
		wish.Counts = false
		partial, err := plan.Partial(ctx, wish, matches.Hits)
		if err != nil {
			return Result{}, err
		}
		top = append(top, arranged(partial.Hits, 1, top, spread, r.Sort)...)
		matches.Hits = append(matches.Hits, partial.Hits...)
		result.PartialTotal, result.PartialIsLowerBound = partial.Total, partial.LowerBound
	}
	if result.Hits, err = dress(ctx, plan, matches.Hits, top[min(r.Offset, len(top)):min(wanted, len(top))], r); err != nil {
		return Result{}, err
	}
	err = result.advise(ctx, v, r, q, plan.Unknown)
	return result, err
}

// arranged discounts and spreads the full matches, which are tier 0, or the partial ones. A hit's Doc is its place in both tiers together.
func arranged(hits []remote.Hit, tier int, before []found, spread bool, order Sort) []found {
	all, spreader := make([]found, len(hits)), spreader{done: !spread}
	for i, hit := range hits {
		all[i] = found{Hit: rank.Hit{Ref: rank.Ref{Doc: uint32(len(before) + i)}, Score: hit.Score}, partial: tier > 0, discount: 1}
		site, _ := query.SplitAddress(hit.URL)
		spreader.see(site, hit.Score)
	}
	if order == ByRelevance {
		discount(all, before)
	}
	return spreader.arrange(all)
}

// dress returns some of the matches with what the request asks to see of them.
func dress(ctx context.Context, plan *remote.Plan, matches []remote.Hit, shown []found, r Request) ([]Hit, error) {
	hits, pages := make([]Hit, len(shown)), make([]remote.Hit, len(shown))
	for i, f := range shown {
		p := matches[f.Doc]
		site, _ := query.SplitAddress(p.URL)
		pages[i], hits[i] = p, Hit{
			URL: p.URL, Title: p.Title, Site: site, Lang: p.Lang, Type: p.Type,
			Published: p.Published, Seen: p.Seen, Searchable: p.Searchable,
			Score: float64(f.Score * f.discount), MoreFromSite: f.moreFromSite, Missing: wordsAt(r.Query, p.Missing),
		}
		if r.Explain {
			hits[i].Explanation = explanation(p.Factors, f)
		}
	}
	if r.NoSnippets {
		return hits, nil
	}
	evidence, err := plan.Evidence(ctx, pages)
	for i := 0; i < len(evidence) && err == nil; i++ {
		e := evidence[i]
		err = hits[i].quote(e.Passages, e.Terms, e.Matches, e.MaxSnippet)
	}
	return hits, err
}

func (v remoteView) near(ctx context.Context, form string, edits int, among query.All) (string, error) {
	words, err := v.Near(ctx, form, edits, among)
	if len(words) == 0 {
		return "", err
	}
	return commonestFirst(words)[0].Value, nil
}

func (c *clustered) Suggest(ctx context.Context, typed, filter string, limit int) ([]string, error) {
	texts, err := suggest(ctx, remoteView{c.index.View()}, typed, filter, limit)
	if errors.Is(err, opensearch.ErrTooComplex) {
		err = nil
	}
	return texts, fromCluster(err)
}

func (v remoteView) complete(ctx context.Context, head, prefix string, filter query.All) (map[string]int, error) {
	before, err := clausesBefore(head, prefix)
	if err != nil {
		return nil, err
	}
	words, err := v.Completions(ctx, prefix, append(before, filter...))
	if err != nil || head == "" {
		return words, err
	}
	// The word may stand in a phrase or after an operator, so each whole query is tried.
	candidates := commonestFirst(words)[:min(len(words), maxTried)]
	queries := make([]query.All, len(candidates))
	for i, word := range candidates {
		if queries[i], err = query.Parse(head + word.Value); err != nil {
			return nil, err
		}
		queries[i] = append(queries[i], filter...)
	}
	counts, err := v.CountAll(ctx, queries, exactTotal)
	matches := map[string]int{}
	for i, n := range counts {
		if n > 0 {
			matches[head+candidates[i].Value] = n
		}
	}
	return matches, err
}

func (v remoteView) titles(ctx context.Context, q query.All, n int) (titles []string, err error) {
	plan, err := v.Plan(ctx, q, false)
	if err != nil {
		return nil, err
	}
	matches, err := plan.Full(ctx, remote.Wish{Hits: n})
	for _, hit := range matches.Hits {
		titles = append(titles, hit.Title)
	}
	return titles, err
}
