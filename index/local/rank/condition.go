package rank

import (
	"context"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/analysis"
	"freshet/index/internal/match"
	"freshet/index/query"
)

// condition is a set of one segment's pages: all of sure, and those others of maybe that pass verify.
// Only phrases leave pages in doubt, so that positions are read as late as can be. The sets are shared and never changed.
type condition struct {
	sure, maybe *bitset.BitSet
	verify      func(doc uint32) bool
}

func certain(set *bitset.BitSet) condition { return condition{sure: set, maybe: set} }

func (c condition) holds(doc uint32) bool {
	return c.sure.Test(uint(doc)) || c.maybe.Test(uint(doc)) && c.verify(doc)
}

// segmentSets implements match.Sets for one segment. After an error it keeps that, and looks nothing more up.
type segmentSets struct {
	*SegmentView
	ctx    context.Context
	plan   *Plan
	number int32
	err    error
}

func (p *Plan) setsOf(ctx context.Context, s int) *segmentSets {
	return &segmentSets{SegmentView: &p.segments[s], ctx: ctx, plan: p, number: int32(s)}
}

func (s *segmentSets) empty() *bitset.BitSet { return s.plan.pool.empty(s.Len()) }

func (s *segmentSets) failed() bool {
	if s.err == nil {
		s.err = s.ctx.Err()
	}
	return s.err != nil
}

// postings returns a word's term, and the pages that have it.
func (s *segmentSets) postings(w query.Word) (t *term, pages *bitset.BitSet) {
	if !s.failed() {
		t, s.err = s.plan.lookUp(s.ctx, w)
	}
	switch {
	case s.err != nil:
	case t.prefixed != nil && w.InTitle:
		pages, s.err = s.PrefixInTitle(w.Form)
	case t.prefixed != nil:
		pages = t.prefixed[s.number]
	case w.InTitle:
		pages, s.err = s.InTitle(t.postings[s.number].Variants)
	default:
		pages = t.postings[s.number].All.Set(s.empty)
	}
	if s.err != nil {
		return nil, s.empty()
	}
	return t, pages
}

func (s *segmentSets) Word(w query.Word) condition {
	t, pages := s.postings(w)
	if t == nil || w.InTitle {
		return certain(pages)
	}
	return certain(t.lessLost(pages, int(s.number), s.plan.pool))
}

func (s *segmentSets) Phrase(node query.Phrase) condition {
	words, holders := make(phrase, len(node.Words)), make([]condition, len(node.Words))
	for i, w := range node.Words {
		t, pages := s.postings(w)
		words[i], holders[i] = placed{t, int32(w.Position - node.Words[0].Position)}, certain(pages)
	}
	if s.err != nil {
		return certain(s.empty())
	}
	words.sort()
	return s.phraseAmong(s.And(holders...).sure, words, node)
}

// phraseAmong returns those of some pages in which words stand in a row, and where a node asks for them.
func (s *segmentSets) phraseAmong(candidates *bitset.BitSet, words phrase, node query.Phrase) condition {
	for _, w := range words[:min(len(words), 2)] {
		if !slices.Contains(s.plan.inPhrases, w.term) {
			s.plan.inPhrases = append(s.plan.inPhrases, w.term)
		}
	}
	// Counting, ranking and the partial matches ask about the same pages, so the answers are kept.
	checked, found := s.empty(), s.empty()
	plan := &s.plan.bySegment[s.number]
	plan.phrases = append(plan.phrases, phraseProgress{candidates, checked})
	return condition{s.empty(), candidates, func(doc uint32) bool {
		if !checked.Test(uint(doc)) {
			checked.Set(uint(doc))
			found.SetTo(uint(doc), s.plan.hasPhrase(words, Ref{s.number, doc}, match.PhraseEnd(node, &s.Lengths[doc])))
		}
		return found.Test(uint(doc))
	}}
}

func (s *segmentSets) Filter(f query.Filter) condition {
	s.plan.hasFilter = true
	set := s.empty()
	if !s.failed() {
		s.err = s.Select(set, &f)
	}
	return certain(set)
}

func (s *segmentSets) InLanguages(languages analysis.Languages) condition {
	set := s.empty()
	for language := range (languages & s.Languages).All() {
		set.InPlaceUnion(s.InLanguage[language])
	}
	return certain(set)
}

func (s *segmentSets) Not(c condition) condition {
	if c.verify == nil {
		return certain(c.sure.Complement())
	}
	return condition{c.maybe.Complement(), c.sure.Complement(), func(doc uint32) bool { return !c.holds(doc) }}
}

func (s *segmentSets) And(conditions ...condition) condition {
	if len(conditions) == 0 {
		return s.Not(s.Or())
	}
	return s.combine(conditions, (*bitset.BitSet).InPlaceIntersection, false)
}

func (s *segmentSets) Or(conditions ...condition) condition {
	if len(conditions) == 0 {
		return certain(s.empty())
	}
	return s.combine(conditions, (*bitset.BitSet).InPlaceUnion, true)
}

// combine merges some conditions. decisive is the answer of one of them that is also the answer of all.
func (s *segmentSets) combine(conditions []condition, merge func(into, other *bitset.BitSet), decisive bool) condition {
	if len(conditions) == 1 {
		return conditions[0]
	}
	result := certain(s.plan.pool.copyOf(conditions[0].sure))
	for _, c := range conditions[1:] {
		merge(result.sure, c.sure)
	}
	if !slices.ContainsFunc(conditions, func(c condition) bool { return c.verify != nil }) {
		return result
	}
	result.maybe = s.plan.pool.copyOf(conditions[0].maybe)
	for _, c := range conditions[1:] {
		merge(result.maybe, c.maybe)
	}
	result.verify = func(doc uint32) bool {
		return slices.ContainsFunc(conditions, func(c condition) bool { return c.holds(doc) == decisive }) == decisive
	}
	return result
}
