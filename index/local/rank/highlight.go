package rank

import (
	"context"
	"slices"

	"freshet/index/analysis"
	"freshet/index/internal/engine"
	"freshet/index/snippet"
)

// highlighter keeps its memory from one hit to the next, and its terms while segment and language stay the same.
type highlighter struct {
	engine.Highlights
	segment  int32
	language analysis.Language
	byID     []snippet.Term
	places   []uint64 // a position above a term's ID, which sorts far faster than a snippet.Match
}

// Highlight implements engine.Plan.
func (p *Plan) Highlight(ctx context.Context, matches []engine.Match, visit func(int, engine.Highlights) error) error {
	var h highlighter
	for i, m := range matches {
		if err := ctx.Err(); err != nil {
			return err
		}
		ref := refOf(m)
		if h.Terms == nil || h.segment != ref.Segment || h.language != m.AnalyzedAs {
			h.setTerms(p, ref.Segment, m.AnalyzedAs)
		}
		h.setMatches(p, ref)
		h.MaxSnippet = m.MaxSnippet
		h.Passages = p.segments[ref.Segment].Body(int(ref.Doc)).AppendPassages(h.Passages[:0])
		if err := visit(i, h.Highlights); err != nil {
			return err
		}
	}
	return nil
}

func (h *highlighter) setTerms(p *Plan, s int32, language analysis.Language) {
	h.segment, h.language, h.Terms, h.byID = s, language, snippet.Terms{}, h.byID[:0]
	for id, t := range p.scored {
		h.byID = append(h.byID, p.weighed.SnippetTerm(id, language))
		for _, v := range t.postings[s].Variants {
			if v.Languages.Has(language) {
				h.Terms[v.Form] = h.byID[id]
			}
		}
	}
}

func (h *highlighter) setMatches(p *Plan, ref Ref) {
	h.places = h.places[:0]
	for id, t := range p.scored {
		for _, position := range t.positionsIn(ref) {
			h.places = append(h.places, uint64(position)<<32|uint64(id))
		}
	}
	slices.Sort(h.places)
	resize(&h.Matches, len(h.places))
	for i, place := range h.places {
		h.Matches[i] = snippet.Match{Term: h.byID[uint32(place)], Position: int(place >> 32)}
	}
}
