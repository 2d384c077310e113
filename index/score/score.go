package score

import (
	"fmt"

	"freshet/index/analysis"
	"freshet/index/internal/document"
)

// Feature is something that an engine can measure of a query in a page.
// A new one needs a case in Query.score, in the local engine's bounds and in the OpenSearch engine's clauses.
type Feature uint8

// The features, and their strengths.
const (
	Word   Feature = iota // WordStrength of Part.Term
	Pair                  // PairStrength of the two Part.Words
	Phrase                // 1 if the page has Part.Words in a row
	Name                  // Saturate of how surely Query.Name is the page's name
	Always                // 1
)

const (
	// K1 is how soon more occurrences in a page stop counting, and k3 the same for repeats in the query.
	K1 = 1.2
	k3 = 3
	// StopWordShare is what a stop word of the page's language counts for.
	StopWordShare = 0.1
	// ExactWeight is added for the very form that was typed.
	ExactWeight = 0.3
	// Window is the distance in words from which two words are no longer near.
	Window = 8
)

// Saturate is BM25's curve. It takes a frequency to a number from 0 up to 1.
func Saturate(frequency float32) float32 { return frequency / (frequency + K1) }

// WordStrength takes the saturated frequencies of a word in any inflection, and as it was typed.
func WordStrength(all, exact float32) float32 { return all + ExactWeight*exact }

// PairStrength takes the saturated frequencies of two words standing as in the query, and within Window of each other.
func PairStrength(ordered, near float32) float32 { return 0.2*ordered + 0.3*near }

// Part is one summand of a score.
type Part struct {
	Feature Feature
	// Term is the word of a Word feature, in Query.Terms. Words are those of a Pair or a Phrase.
	Term  int
	Words []Placed
	// Weight falls to StopWordShare of itself in the languages of StopWordIn.
	Weight     float32
	StopWordIn analysis.Languages
	// Relative makes Weight a share of what all the query's words weigh together. It is not for a Word.
	Relative bool
	// Label and Detail are what an explanation shows.
	Label, Detail string
}

// Placed is one of Query.Terms at its position in the query.
type Placed struct {
	Term     int
	Position int32
}

// Page is an engine's measurements of one page.
type Page interface {
	// Frequency returns a term's BM25F frequency in any inflection, and as it was typed.
	Frequency(term int) (all, exact float32)
	// PairFrequency returns the BM25F frequencies of two words standing as in the query, and within Window of each other.
	// Neither may be above the frequency of either word.
	PairFrequency(a, b Placed) (ordered, near float32)
	HasPhrase([]Placed) bool
	// NameCount returns how often the page has Query.Name in its field Names.
	NameCount() int
}

// Share returns the most that a word counts for in any of some languages, given those in which it is a stop word.
func Share(languages, stopWordIn analysis.Languages) float32 {
	if languages&^stopWordIn == 0 {
		return StopWordShare
	}
	return 1
}

// MaxWeight returns a part's greatest weight in any of some languages. For a single language, that is its weight.
func (q *Query) MaxWeight(p *Part, languages analysis.Languages) float32 {
	weight := p.Weight * Share(languages, p.StopWordIn)
	if !p.Relative {
		return weight
	}
	var sum float32
	for i := range q.Terms {
		if t := &q.Terms[i]; !t.Synonym {
			sum += t.Weight * Share(languages, t.StopWordIn)
		}
	}
	return weight * sum
}

// MinWeight returns a part's least weight in any of some languages.
func (q *Query) MinWeight(p *Part, languages analysis.Languages) float32 {
	least := q.MaxWeight(p, analysis.AllLanguages)
	for l := range languages.All() {
		least = min(least, q.MaxWeight(p, l.Set()))
	}
	return least
}

// Boost returns what a page's score is multiplied by.
func Boost(r *document.Record) float32 {
	product := float32(1)
	for _, boost := range boosts {
		product *= boost.factor(r)
	}
	return product
}

// Score returns the score of a page in a language, before its Boost.
func (q *Query) Score(page Page, language analysis.Language) float32 {
	return q.score(page, language.Set(), nil)
}

// score also appends each summand to factors, unless that is nil.
func (q *Query) score(page Page, language analysis.Languages, factors *[]Factor) (total float32) {
	for _, parts := range q.signals {
		var sum float32
		for i := range parts {
			p, strength := &parts[i], float32(0)
			switch p.Feature {
			case Word:
				sum = q.addWord(sum, p, page, language, factors)
				continue
			case Pair:
				ordered, near := page.PairFrequency(p.Words[0], p.Words[1])
				strength = PairStrength(Saturate(ordered), Saturate(near))
			case Phrase:
				if page.HasPhrase(p.Words) {
					strength = 1
				}
			case Name:
				strength = Saturate(float32(page.NameCount()))
			case Always:
				strength = 1
			}
			if strength == 0 {
				continue
			}
			value := q.MaxWeight(p, language) * strength
			if sum += value; factors != nil {
				*factors = append(*factors, q.Factor(p, value))
			}
		}
		total += sum
	}
	return total
}

// addWord adds the two halves of WordStrength one by one, since an explanation shows them apart.
func (q *Query) addWord(sum float32, p *Part, page Page, language analysis.Languages, factors *[]Factor) float32 {
	t, share := &q.Terms[p.Term], Share(language, p.StopWordIn)
	all, exact := page.Frequency(p.Term)
	if all == exact && factors == nil {
		return sum + (1+ExactWeight)*p.Weight*share*Saturate(all)
	}
	word, exactForm := p.Weight*share*Saturate(all), ExactWeight*p.Weight*share*Saturate(exact)
	if factors != nil {
		factor := q.Factor(p, word)
		if factor.Detail += fmt.Sprintf(", weighted frequency %.2f", all); share < 1 {
			factor.Detail += ", a stop word"
		}
		*factors = append(*factors, factor, Factor{Name: "exact form " + t.Spelling, Value: float64(exactForm)})
	}
	return sum + word + exactForm
}
