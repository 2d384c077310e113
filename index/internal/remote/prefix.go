package remote

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"freshet/index/analysis"
	"freshet/index/internal/rank"
	"freshet/index/query"
)

// Left to itself, the cluster would score a prefix by the first of its words in the alphabet, or not at all.

const (
	// maxCompleted is how many prefixes of a query are looked up, since each costs a request.
	maxCompleted = 3
	// maxScoredForms is how many of a prefix's words count by their frequencies.
	maxScoredForms = 24
)

func (p *Plan) completePrefixes(ctx context.Context) error {
	p.completions = map[string][]string{}
	for _, w := range p.outline.Words {
		if !w.Prefix || w.Holders == 0 || len(p.completions) == maxCompleted {
			continue
		}
		words, err := p.Completions(ctx, w.Form, nil)
		if err != nil {
			return err
		}
		forms := slices.SortedFunc(maps.Keys(words), func(a, b string) int { return cmp.Or(words[b]-words[a], cmp.Compare(a, b)) })
		forms = forms[:min(len(forms), maxScoredForms)]
		for i := range forms {
			forms[i] = analysis.Fold(forms[i])
		}
		p.completions[w.Form] = forms
	}
	return nil
}

// scorePrefix takes each of the rarer words to stand once in the text or the title.
func (p *Plan) scorePrefix(w query.Word, weight float32) clause {
	inText, inTitle := w, w
	inText.InTitle, inTitle.InTitle = false, true
	ways := []clause{constant(p.matching(inText), weight/4), constant(p.matching(inTitle), weight*3/4)}
	var common []clause
	for _, form := range p.completions[w.Form] {
		common = append(common, scoredTerm(formTerm(form), weight))
	}
	if common != nil {
		// The words' frequencies would be added before they saturate. This comes close.
		ways = append(ways, best(0.05, common...))
	}
	return anyOf(best(0, ways...), scoredTerm(formTerm(w.Form), weight*rank.TypedWeight))
}
