package rank

import (
	"slices"

	"freshet/index/internal/document"
	"freshet/index/internal/match"
	"freshet/index/score"
)

// features implements score.Page from the postings.
type features struct {
	plan   *Plan
	ref    Ref
	phrase phrase
}

// featuresOf returns those of a page. They are valid until the next call.
func (p *Plan) featuresOf(ref Ref) *features {
	p.page.ref = ref
	return &p.page
}

func (f *features) Frequency(term int) (all, exact float32) {
	return f.plan.scored[term].frequencyIn(f.ref)
}

func (f *features) PairFrequency(first, second score.Placed) (ordered, near float32) {
	termA, termB := f.plan.scored[first.Term], f.plan.scored[second.Term]
	frequencyA, _ := termA.frequencyIn(f.ref)
	frequencyB, _ := termB.frequencyIn(f.ref)
	limit := min(frequencyA, frequencyB)
	if limit == 0 {
		return 0, 0
	}
	seg := &f.plan.segments[f.ref.Segment]
	lengths, distance := &seg.Lengths[f.ref.Doc], second.Position-first.Position
	a, lastA := termA.scatteredIn(f.ref)
	b, lastB := termB.scatteredIn(f.ref)
	f.plan.pool.marks.set(b, 0, max(lastA, lastB))
	inOrder, nearby := f.plan.pool.marks.countPairs(a, distance, int32(lengths[document.Title])) // the title has the first positions
	if nearby == [2]int{} {
		return 0, 0
	}
	frequency := func(title, text int) float32 {
		return min(limit, seg.Averages.FieldFrequency(document.Title, title, lengths)+seg.Averages.FieldFrequency(document.Text, text, lengths))
	}
	return frequency(inOrder[0], inOrder[1]), frequency(nearby[0], nearby[1])
}

func (f *features) HasPhrase(words []score.Placed) bool {
	for _, w := range words {
		if frequency, _ := f.Frequency(w.Term); frequency == 0 {
			return false
		}
	}
	f.phrase = f.plan.appendPhrase(f.phrase[:0], words)
	return f.plan.hasPhrase(f.phrase, f.ref, match.Anywhere)
}

func (f *features) NameCount() int {
	if named := f.plan.namedFrom(f.ref); len(named) > 0 && named[0].doc == f.ref.Doc && !f.lostAWord() {
		return int(named[0].count)
	}
	return 0
}

// lostAWord reports whether the page has some word only from links that do not count. Its name then comes from those too.
func (f *features) lostAWord() bool {
	return slices.ContainsFunc(f.plan.scored, func(t *term) bool { return t.lost[f.ref] })
}
