package rank

import (
	"context"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/part"
	"freshet/index/query"
	"freshet/internal/page"
)

// Matches is a set of pages that match a plan. A group of duplicates counts and ranks once.
type Matches struct {
	plan       *Plan
	conditions []condition // by shelf
	// folded holds the groups that better matches stand for, and counted those that Count has met.
	folded, counted *bitset.BitSet
}

// SkipMirrors leaves mirrors out of the matches, if the query cannot tell them from their originals.
// That changes neither their number nor their order by score.
func (p *Plan) SkipMirrors() {
	if p.filtered {
		return
	}
	p.shelves = slices.Clone(p.shelves)
	for s, shelf := range p.shelves {
		alike := shelf.originals != nil
		for _, t := range p.terms {
			alike = alike && !t.postings[s].TellsMirrors()
		}
		if alike {
			p.shelves[s].Showing = shelf.originals
		}
	}
}

// Full returns the pages that meet the whole query. A page may lack the stop words of its language.
func (p *Plan) Full() *Matches {
	m := &Matches{plan: p}
	for s, shelf := range p.shelves {
		needed := []condition{certain(shelf.Showing)}
		for i, c := range p.clauses[s] {
			if excused := p.excused(s, p.query[i]); excused != nil {
				c = p.anyOf(c, certain(excused))
			}
			needed = append(needed, c)
		}
		if len(p.query) == 0 {
			needed = append(needed, certain(p.sets.empty(len(shelf.Docs))))
		}
		m.conditions = append(m.conditions, p.allOf(needed...))
	}
	return m
}

// Partial returns the pages that lack some of the wanted words but hold at least one word that
// matters, less the duplicates of full matches. The full matches must have been counted to their end.
func (m *Matches) Partial() *Matches {
	p := m.plan
	partial := &Matches{plan: p, folded: m.counted}
	for s, shelf := range p.shelves {
		needed := []condition{certain(shelf.Showing), m.conditions[s].not()}
		some := []condition{certain(p.sets.empty(len(shelf.Docs)))}
		for i, c := range p.clauses[s] {
			clause := p.query[i]
			if clause.Need != query.Wanted {
				needed = append(needed, c)
			}
			if excused := p.excused(s, clause); excused != nil {
				c = p.allOf(c, certain(excused).not())
			}
			if clause.Need != query.Excluded && len(query.Words(clause.Node)) > 0 {
				some = append(some, c)
			}
		}
		partial.conditions = append(partial.conditions, p.allOf(append(needed, p.anyOf(some...))...))
	}
	return partial
}

// excused returns the pages in whose language a clause is a mere stop word, or nil if there are none.
func (p *Plan) excused(s int, clause query.Clause) (pages *bitset.BitSet) {
	word, ok := clause.Node.(query.Word)
	if !ok || clause.Need != query.Wanted {
		return nil
	}
	shelf := p.shelves[s]
	for language := range (p.terms[keyOf(word)].minor & shelf.Spoken).All() {
		if pages == nil {
			pages = p.sets.empty(len(shelf.Docs))
		}
		pages.InPlaceUnion(shelf.InLanguage[language])
	}
	return pages
}

// Missing returns the places in the query of the clauses that a partial match lacks.
func (p *Plan) Missing(ref Ref) []page.Span {
	var spans []page.Span
	shelf := p.shelves[ref.Shelf]
	for i, c := range p.clauses[ref.Shelf] {
		word, isWord := p.query[i].Node.(query.Word)
		if c.holds(ref.Doc) || isWord && p.terms[keyOf(word)].minor.Has(shelf.Languages[ref.Doc]) {
			continue
		}
		spans = AppendSpan(spans, p.query[i].Span)
	}
	return spans
}

// Holds reports whether a page matches, be it folded or not.
func (m *Matches) Holds(ref Ref) bool { return m.conditions[ref.Shelf].holds(ref.Doc) }

// Candidates returns the pages of a shelf that match, and perhaps some that only lack a phrase. The caller must not change the set.
func (m *Matches) Candidates(shelf int) *bitset.BitSet { return m.conditions[shelf].maybe }

// Each visits every page that matches, duplicates included.
func (m *Matches) Each(ctx context.Context, visit func(Ref)) error {
	for s, c := range m.conditions {
		for doc := range part.Members(c.maybe) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if c.holds(doc) {
				visit(Ref{int32(s), doc})
			}
		}
	}
	return nil
}

// foldedCopy returns the groups that are taken before any of the matches.
func (m *Matches) foldedCopy() *bitset.BitSet {
	if m.folded == nil {
		return m.plan.sets.empty(m.plan.pages)
	}
	return m.plan.sets.copyOf(m.folded)
}

// Count counts the matches. Having found enough, it leaves out those that only their positions could confirm, and exact is false.
func (m *Matches) Count(ctx context.Context, enough int) (n int, exact bool, err error) {
	m.counted = m.foldedCopy()
	for s, c := range m.conditions {
		// A set of leaders is also the set of their groups, so they are counted at once.
		groups, rest := m.plan.shelves[s].Groups, m.plan.sets.copyOf(c.sure)
		rest.InPlaceIntersection(m.plan.shelves[s].Leaders)
		n += int(rest.DifferenceCardinality(m.counted))
		m.counted.InPlaceUnion(rest)
		rest.InPlaceSymmetricDifference(c.sure)
		for doc := range part.Members(rest) {
			if group := uint(groups[doc]); !m.counted.Test(group) {
				m.counted.Set(group)
				n++
			}
		}
	}
	for s, c := range m.conditions {
		if c.verify == nil {
			continue
		}
		groups := m.plan.shelves[s].Groups
		for doc := range part.Members(c.maybe) {
			switch group := uint(groups[doc]); {
			case m.counted.Test(group):
			case n >= enough || ctx.Err() != nil:
				return n, false, ctx.Err()
			case c.verify(doc):
				m.counted.Set(group)
				n++
			}
		}
	}
	return n, true, ctx.Err()
}
