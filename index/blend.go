package index

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/internal/match"
	"freshet/index/meaning"
	"freshet/index/query"
	"freshet/index/score"
)

// The head of the results is the best pages by words and the nearest by meaning, ranked by the sum of both scores. The other matches
// follow in their own order. The head depends on no limit or offset, so that paging neither repeats nor skips a hit.
// docs/meaning.md says how these numbers were chosen.
const (
	headByWords, headByMeaning = 30, 20
	// meaningWeight is what a similarity of 1 adds, as a multiple of the best score by words.
	meaningWeight = 2
	// meaningFloor is the least similarity at which a page is listed for its meaning alone.
	meaningFloor = 0.3
	// The engine is asked about this many of the nearest pages. More of them fail where the query has conditions.
	askedPlain, askedWithConditions = 60, 1000
)

// findAndBlend is find, with meaning blended in if the version has a model and the query has plain words.
func (f *finder) findAndBlend(ctx context.Context, result *Result) error {
	var vector []float32
	if f.index.meaning != nil {
		vector = f.index.meaning.vectorOf(ctx, f.meaningText())
	}
	if vector == nil {
		return f.find(ctx, result)
	}
	asked := f.r
	f.r.Offset, f.r.Limit, f.r.Spread = 0, max(asked.Offset+asked.Limit, headByWords), false
	if err := f.find(ctx, result); err != nil {
		return err
	}
	head, tail := slices.Clip(f.top[:min(len(f.top), headByWords)]), f.top[min(len(f.top), headByWords):]
	nearest, byURL := f.index.meaning.compare(ctx, f.meaningSearch(vector, head))
	added, err := f.nearPages(ctx, nearest, byURL, head)
	if err != nil {
		return err
	}
	for _, c := range added {
		if tail = slices.DeleteFunc(tail, func(later candidate) bool { return later.Group == c.Group }); c.tier == meaningMatch {
			result.MeaningTotal++
		}
	}
	head = blend(head, added, byURL, f.r)
	lowerBelow(tail, head)
	f.top = append(spread(head, asked.Spread), tail...)
	return nil
}

// meaningText returns the query without its operators and exclusions, or "" if meaning has no say in the request.
func (f *finder) meaningText() string {
	if f.r.WordsOnly || f.r.Sort != ByRelevance || f.r.command != nil {
		return ""
	}
	clauses, _ := query.Parse(f.r.Query) // it has been parsed before
	var text strings.Builder
	plain, end := false, 0
	for _, c := range clauses {
		words := query.Words(c.Node)
		if c.Occur == query.MustNot || len(words) == 0 {
			end = max(end, c.Span.End)
			continue
		}
		plain = plain || c.Occur == query.Should
		if last := words[len(words)-1].Span.End; last > end {
			start := max(end, words[0].Span.Start)
			if between := f.r.Query[end:start]; text.Len() > 0 && between != "" {
				text.WriteString(joint(between))
			}
			text.WriteString(f.r.Query[start:last])
			end = last
		}
	}
	if !plain {
		return ""
	}
	return text.String()
}

// joint keeps the punctuation between two words, as in "don't" or "os.path", unless it is the query language's.
func joint(between string) string {
	if strings.ContainsAny(between, `+"():*`) || strings.TrimSpace(between) == "" {
		return " "
	}
	return between
}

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
	relaxed, err := plan.Relaxed(ctx)
	if err != nil {
		return nil, err
	}
	var matches []engine.Match
	for m, err := range relaxed.Ranked(ctx) {
		if err != nil {
			return nil, err
		}
		matches = append(matches, m)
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
			c.Match.ID, c.tier = listed.id, listed.tier // a cluster says which words are missing only of a partial match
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

// blend ranks the best pages by words, and some more, by both scores.
func blend(byWords, added []candidate, byURL map[string]meaning.Match, r Request) []candidate {
	all, scale := slices.Concat(byWords, added), float32(0)
	for _, c := range all {
		scale = max(scale, c.Score)
	}
	var ranked []candidate
	var held []int
	for i := range all {
		c := &all[i]
		near, known := byURL[c.URL]
		if c.discount = 1; known {
			c.near, c.byMeaning = &near, meaningWeight*cmp.Or(scale, 1)*near.Similarity*min(1, score.Boost(c.Record))
			c.Score += c.byMeaning
		}
		if !known || i == 0 && len(byWords) > 0 && c.tier == closeMatch && c.hasName(r.Query) {
			held = append(held, i)
		} else {
			ranked = append(ranked, *c)
		}
	}
	slices.SortStableFunc(ranked, func(a, b candidate) int { return cmp.Compare(b.Score, a.Score) })
	return keepInPlace(ranked, all, held)
}

// hasName reports whether a text is the name of the page or of one of its sections.
func (c *candidate) hasName(text string) bool {
	key := analysis.Key(text)
	return c.named || analysis.Key(c.Title) == key || analysis.Key(analysis.TitleParts(c.Title)[0]) == key
}

// keepInPlace inserts those of some candidates that are held, each no later than it stood. It raises their scores to match.
func keepInPlace(ranked, before []candidate, held []int) []candidate {
	for _, place := range held {
		ranked = slices.Insert(ranked, min(place, len(ranked)), before[place])
	}
	for i := len(ranked) - 2; i >= 0; i-- {
		if c, next := &ranked[i], ranked[i+1].Score; c.Score < next {
			c.byPlace, c.Score = next-c.Score, next
		}
	}
	return ranked
}

// lowerBelow scales the scores of the later candidates, if need be, so that sorting by score keeps them behind the others.
func lowerBelow(later, before []candidate) {
	if len(later) == 0 || later[0].Score == 0 {
		return
	}
	factor := min(1, before[len(before)-1].Score/(later[0].Score*later[0].discount))
	for i := range later {
		later[i].discount *= factor
	}
}

func spread(candidates []candidate, wanted bool) []candidate {
	s := spreader{done: !wanted}
	for _, c := range candidates {
		s.add(c.Match)
	}
	return s.arrange(candidates)
}
