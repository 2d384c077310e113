package score

import (
	"cmp"
	"fmt"
	"slices"

	"freshet/index/internal/document"
)

// Factor is one part of a hit's score, as an explanation shows it.
type Factor struct {
	Name   string  `json:"name"`
	Value  float64 `json:"value"`
	Detail string  `json:"detail,omitempty"`
}

// Explain returns factors that add up to a page's score, boost included.
func (q *Query) Explain(page Page, r *document.Record) []Factor {
	var factors []Factor
	q.score(page, r.AnalyzedAs.Set(), &factors)
	return Explanation(factors, r)
}

// Factor names the value that a part has in some page.
func (q *Query) Factor(p *Part, value float32) Factor {
	if p.Feature == Word {
		t := &q.Terms[p.Term]
		label := p.Label
		if t.Synonym && !t.Respelled {
			label = "synonym"
		}
		return Factor{label + " " + t.Spelling, float64(value), fmt.Sprintf("idf %.2f", t.IDF)}
	}
	return Factor{p.Label, float64(value), p.Detail}
}

// Explanation takes the factors of a page's parts. It drops those that are zero, adds up
// neighbours with one name, adds what each boost contributes, and puts the largest first.
func Explanation(parts []Factor, r *document.Record) (factors []Factor) {
	var sum float64
	for _, part := range parts {
		if last := len(factors) - 1; last >= 0 && factors[last].Name == part.Name {
			factors[last].Value += part.Value
		} else if part.Value != 0 {
			factors = append(factors, part)
		}
		sum += part.Value
	}
	for _, boost := range boosts {
		if added := sum * float64(boost.factor(r)-1); added != 0 {
			factors, sum = append(factors, Factor{boost.label, added, boost.detail(r)}), sum+added
		}
	}
	slices.SortStableFunc(factors, func(a, b Factor) int { return cmp.Compare(b.Value, a.Value) })
	return factors
}
