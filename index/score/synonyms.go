package score

import "freshet/index/query"

const (
	// synonymShare is the most that a synonym weighs, of what the words that it stands for do.
	synonymShare = 0.7
	// leastTypedShare is how much of its weight a typed word keeps, however common its synonyms are.
	leastTypedShare = 0.25
)

// addSynonyms gives a term and its synonyms about the weight of the commoner, since they name one thing.
// Otherwise a rare spelling would put the few pages that happen to use it above the pages about the subject.
func (q *Query) addSynonyms(clauses query.All, pages int, stats func(query.Word) Stats) {
	expanded := query.WithSubstitutes(clauses)
	words, standsFor := q.synonymWords(expanded)
	for _, w := range words {
		if _, known := q.byKey[w.Key()]; !known {
			t := Term{Word: w, Stats: stats(w), StopWordIn: w.StopWordIn()}
			t.IDF = synonymShare * min(standsFor[w.Key()], idf(max(pages, t.DocFreq), t.DocFreq))
			t.Weight = t.IDF
			q.byKey[w.Key()], q.Terms = len(q.Terms), append(q.Terms, t)
		}
	}
	kept := map[*Term]float32{}
	for _, clause := range expanded {
		if share := q.typedShare(clause, standsFor); share > 0 {
			for _, w := range query.MainWords(clause.Node) {
				kept[q.TermOf(w)] = min(max(share, leastTypedShare), 1)
			}
		}
	}
	for t, share := range kept {
		t.IDF, t.Weight = share*t.IDF, share*t.Weight
	}
}

// synonymWords returns the words of some clauses' synonyms, and for each its part of the idf of the typed words.
func (q *Query) synonymWords(clauses []query.Clause) (words []query.Word, standsFor map[query.WordKey]float32) {
	standsFor = map[query.WordKey]float32{}
	for _, clause := range clauses {
		var typed float32
		for _, w := range query.MainWords(clause.Node) {
			typed += q.TermOf(w).IDF
		}
		for _, substitute := range clause.Substitutes {
			synonym := query.Words(substitute.Node)
			words = append(words, synonym...)
			for _, w := range synonym {
				standsFor[w.Key()] += typed / float32(len(synonym))
			}
		}
	}
	return words, standsFor
}

// typedShare returns how rare a clause's rarest synonym is beside the typed words. It is 0 if no page has any of them.
func (q *Query) typedShare(clause query.Clause, standsFor map[query.WordKey]float32) (share float32) {
	for _, substitute := range clause.Substitutes {
		var own, typed float32
		for _, w := range query.Words(substitute.Node) {
			if t := q.TermOf(w); t.DocFreq > 0 {
				own, typed = own+t.IDF/synonymShare, typed+standsFor[w.Key()]
			}
		}
		if typed > 0 {
			share = max(share, own/typed)
		}
	}
	return share
}
