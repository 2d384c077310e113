package remote

import (
	"cmp"
	"context"
	"math"
	"slices"

	"freshet/index/internal/rank"
	"freshet/index/query"
)

const (
	// maxLeaves leaves a margin below the 1,024 clauses that a cluster allows by default.
	maxLeaves = 1000
	// maxWanted is how many of them a query's wanted words may take. Of a longer query, a full match has the rarest.
	maxWanted = 400
)

// Plan is a query weighed for an index. It is for one goroutine.
type Plan struct {
	*View
	query   query.All
	outline *rank.Outline
	// fixed holds for every match, and terms are the clauses that have words and are not excluded.
	fixed   clause
	terms   []term
	scoring []scoring
	// completions holds the commonest forms that begin with some of the query's prefixes.
	completions map[string][]string
}

// term is a clause of the query, or several that say the same.
type term struct {
	clause
	places []int // in the query
	wanted bool
	// word is set for a single wanted word, which a page may lack if it is a stop word there.
	word    *rank.Weighed
	holders int // at most
}

// Plan counts the pages that hold each of a query's words. With controls, its plain words also find control pages.
func (v *View) Plan(ctx context.Context, q query.All, controls bool) (*Plan, error) {
	words := query.Words(q)
	pages, holders, err := v.countHolders(ctx, words)
	if err != nil {
		return nil, err
	}
	p := &Plan{View: v, query: q, outline: rank.NewOutline(q, v.spoken, pages, holders)}
	var forms []string
	for _, w := range p.outline.Words {
		if controls && !w.Prefix {
			forms = append(forms, w.Form)
		}
	}
	if err := p.completePrefixes(ctx); err != nil {
		return nil, err
	}
	p.divide(v.showing(forms...))
	p.scoring = p.score(maxLeaves - max(p.full().leaves, p.partial(nil).leaves))
	return p, nil
}

func (p *Plan) divide(showing clause) {
	var fixed query.All
	places := map[string]int{} // in p.terms
	for i, c := range p.query {
		words := query.Words(c.Node)
		if c.Need == query.Excluded || c.Need == query.Required && len(words) == 0 {
			fixed = append(fixed, c)
			continue
		}
		t := term{clause: p.matching(c.Node), wanted: c.Need == query.Wanted, holders: math.MaxInt}
		if w, ok := c.Node.(query.Word); ok && t.wanted {
			t.word = p.outline.Of(w)
		}
		for _, w := range words {
			t.holders = min(t.holders, p.outline.Of(w).Holders)
		}
		key := string(rune(c.Need)) + t.key()
		if _, ok := places[key]; !ok {
			places[key], p.terms = len(p.terms), append(p.terms, t)
		}
		p.terms[places[key]].places = append(p.terms[places[key]].places, i)
	}
	if p.fixed = allOf(showing, p.matchingAll(fixed)); len(p.query) == 0 {
		p.fixed = nothing
	}
	slices.SortStableFunc(p.terms, func(a, b term) int { return cmp.Compare(a.holders, b.holders) })
	room := maxWanted
	for _, t := range p.terms {
		if !t.wanted {
			room -= t.leaves
		}
	}
	kept := 0
	p.terms = slices.DeleteFunc(p.terms, func(t term) bool {
		if !t.wanted {
			return false
		}
		if t.word != nil && p.spoken&^t.word.Minor == 0 { // a stop word in every page
			return true
		}
		room, kept = room-t.leaves, kept+1
		return room < 0 && kept > 1
	})
}

// excused returns the clause for the pages that may lack a term, if there are any.
func (p *Plan) excused(t term) (pages clause, ok bool) {
	if t.word == nil || t.word.Minor&p.spoken == 0 {
		return nothing, false
	}
	return inLanguages(t.word.Minor & p.spoken), true
}

// full matches the pages that meet the whole query.
func (p *Plan) full() clause {
	all := []clause{p.fixed}
	for _, t := range p.terms {
		if pages, ok := p.excused(t); ok {
			t.clause = anyOf(t.clause, pages)
		}
		all = append(all, t.clause)
	}
	return allOf(all...)
}

// partial matches the pages that hold some word that matters, less some groups: those of all the full matches.
func (p *Plan) partial(folded []int64) clause {
	b := boolean{filter: []clause{p.fixed}, mustNot: []clause{oneOf(groupField, folded...)}}
	var some []clause
	required := false
	for i, t := range p.terms {
		if !t.wanted {
			b.filter, required = append(b.filter, t.clause), true
		} else if pages, ok := p.excused(t); ok {
			some = append(some, boolean{filter: []clause{named(termName(i), t.clause)}, mustNot: []clause{pages}}.clause())
		} else {
			some = append(some, named(termName(i), t.clause))
		}
	}
	if required { // which is word enough, but a hit must still say what it has
		some = append(some, everything)
	}
	b.filter = append(b.filter, anyOf(some...))
	return b.clause()
}

// Unknown returns the query's words that no page holds in any form.
func (p *Plan) Unknown() []query.Word {
	return slices.DeleteFunc(query.Words(p.query), func(w query.Word) bool { return w.Prefix || p.outline.Of(w).Holders > 0 })
}
