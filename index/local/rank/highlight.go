package rank

import (
	"context"
	"slices"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/internal/prefetch"
	"freshet/index/score"
	"freshet/index/snippet"
)

// text implements engine.Text for one page after another. It keeps its terms while segment and language stay the same.
type text struct {
	plan *Plan
	ref  Ref
	body document.Body

	terms    snippet.Terms
	segment  int32
	language analysis.Language
}

// Weighed implements engine.Plan.
func (p *Plan) Weighed() *score.Query { return p.weighed }

// Read implements engine.Plan.
func (p *Plan) Read(ctx context.Context, matches []engine.Match, visit func(int, engine.Text) error) error {
	t, refs := &text{plan: p}, make([]Ref, len(matches))
	for i, m := range matches {
		refs[i] = refOf(m)
	}
	for done := 0; done < len(refs) && ctx.Err() == nil; done += maxBatch {
		batch := refs[done:min(len(refs), done+maxBatch)]
		var bodies [maxBatch]document.Body
		for i, ref := range batch {
			bodies[i] = p.segments[ref.Segment].Body(int(ref.Doc))
			prefetch.Bytes(bodies[i], 1)
		}
		p.readAhead(p.scored, batch)
		for i, ref := range batch {
			if i+1 < len(batch) {
				bodies[i+1].Outline().Prefetch()
			}
			p.turnTo(i, ref)
			t.ref, t.body = ref, bodies[i]
			if err := visit(done+i, t); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (t *text) Body() document.Body        { return t.body }
func (t *text) MaxSnippet() int            { return t.plan.record(t.ref).MaxSnippet }
func (t *text) Positions(term int) []int32 { return t.plan.scored[term].positionsIn(t.ref) }

func (t *text) Terms() snippet.Terms {
	language := t.plan.segments[t.ref.Segment].AnalyzedAs[t.ref.Doc]
	numerous := slices.ContainsFunc(t.plan.scored, func(term *term) bool { return term.postings[t.ref.Segment].Numerous() })
	if t.terms != nil && !numerous && t.segment == t.ref.Segment && t.language == language {
		return t.terms
	}
	t.terms, t.segment, t.language = snippet.Terms{}, t.ref.Segment, language
	for id, term := range t.plan.scored {
		postings := &term.postings[t.segment]
		for v := range postings.VariantsIn(t.ref.Doc) {
			t.terms[postings.Variants[v].Form] = t.plan.weighed.SnippetTerm(id, language)
		}
	}
	return t.terms
}
