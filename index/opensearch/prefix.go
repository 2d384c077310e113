package opensearch

import (
	"context"

	"freshet/index/analysis"
	"freshet/index/query"
	"freshet/index/score"
)

// Left to itself, the cluster would score a prefix by the first of its words in the alphabet, or not at all.

const (
	// maxCompleted is how many prefixes of a query are looked up, since each costs a request.
	maxCompleted = 3
)

func (p *plan) completePrefixes(ctx context.Context) error {
	p.completions = map[string][]string{}
	for _, t := range p.weighed.Terms {
		if !t.Prefix || t.DocFreq == 0 || len(p.completions) == maxCompleted {
			continue
		}
		words, err := p.Completions(ctx, t.Form, nil)
		if err != nil {
			return err
		}
		forms := make([]string, len(words))
		for i, word := range words {
			forms[i] = analysis.Fold(word.Value)
		}
		p.completions[t.Form] = forms
	}
	return nil
}

// scorePrefix scores the commonest words with the prefix by their frequencies. Any other counts as one occurrence in the text or the title.
func (p *plan) scorePrefix(w query.Word, weight float32) clause {
	inText, inTitle := w, w
	inText.InTitle, inTitle.InTitle = false, true
	ways := []clause{constant(p.sets.holding(inText), weight/4), constant(p.sets.holding(inTitle), weight*3/4)}
	var common []clause
	for _, form := range p.completions[w.Form] {
		common = append(common, scoredTerm(formTerm(form), weight))
	}
	if common != nil {
		// The local engine adds the words' frequencies before it saturates them. This comes close.
		ways = append(ways, best(0.05, common...))
	}
	return anyOf(best(0, ways...), scoredTerm(formTerm(w.Form), weight*score.WordStrength(0, 1)))
}
