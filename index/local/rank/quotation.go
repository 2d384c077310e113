package rank

import (
	"math"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/query"
	"freshet/index/score"
)

// A page that has every word of a query might have them in a row, which would add much to its score. If the words are
// common, that keeps the bounds of most pages above the best scores. It is then quicker to find the few that do first.

// findQuoting finds the matches that hold the query word for word, once so many pages have been scored that this seems worth it.
// It reports whether it did.
func (r *ranking) findQuoting() bool {
	const leastScored, speedUp = 256, 32
	if r.quoting != nil || r.matched < leastScored {
		return false
	}
	p := r.plan
	var words phrase
	for part := range p.weighed.Parts {
		if part.Feature == score.Phrase {
			words = p.appendPhrase(nil, part.Words)
		}
	}
	if words == nil || speedUp*r.matched < min(words[0].pages(), r.countCandidates()) {
		return false
	}
	quoting := Matches{plan: p}
	for s, c := range r.conditions {
		sets, holders := p.setsOf(r.ctx, s), []condition{certain(c.maybe)}
		for _, w := range words {
			holders = append(holders, certain(w.postings[s].All.Set(sets.empty)))
		}
		quoting.conditions = append(quoting.conditions, sets.phraseAmong(sets.And(holders...).sure, words, query.Phrase{}))
	}
	quoting.settle(r.ctx)
	for _, c := range quoting.conditions {
		r.quoting = append(r.quoting, c.maybe)
	}
	return true
}

// quotingSets holds, by segment, the pages that hold the query word for word. While it is nil, any page may.
type quotingSets []*bitset.BitSet

func (q quotingSets) in(segment int32, block uint32) uint64 {
	if q == nil {
		return math.MaxUint64
	}
	return q[segment].Words()[block]
}
