package rank

import (
	"maps"
	"slices"
	"sync"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/engine"
	"freshet/index/local/segment"
)

// Tallies counts the large selections that are asked for again after each change of the index, such as all pages, or those of
// the default collections. Counting one from the start visits each page that has a duplicate. So it keeps the latest few,
// and counts again just the groups in which a selection differs from one of those. The zero value is ready for concurrent use.
type Tallies struct {
	mu     sync.Mutex
	recent []*tallied // the latest last
}

type tallied struct {
	selection
	tally tally
}

const (
	maxTallies = 32
	// A changed page costs about as much as counting this many duplicates from the start.
	changeCost = 64
)

// Counts counts a set of pages for each segment, as a search with each value would.
func (t *Tallies) Counts(segments []SegmentView, sets []*bitset.BitSet) engine.Counts {
	now, duplicates := selection{segments: segments}, 0
	for s, set := range sets {
		duplicates += int(set.IntersectionCardinality(segments[s].Shared))
	}
	if duplicates < changeCost {
		return selection{segments, sets}.counts()
	}
	for _, set := range sets {
		now.sets = append(now.sets, set.Clone())
	}
	counted, earlier := &tallied{selection: now}, t.nearest(now, duplicates/changeCost)
	if earlier == nil {
		counted.tally = now.tally(true)
	} else {
		counted.tally = earlier.updated(now)
	}
	t.keep(counted, earlier)
	return counted.tally.counts()
}

// nearest returns the latest tally whose selection differs from one in no more than so many pages, or nil.
func (t *Tallies) nearest(now selection, most int) *tallied {
	t.mu.Lock()
	recent := slices.Clone(t.recent)
	t.mu.Unlock()
	for _, earlier := range slices.Backward(recent) {
		changed := 0
		differences(earlier.selection, now, func(_ *segment.Segment, a, b *bitset.BitSet) { changed += int(a.SymmetricDifferenceCardinality(b)) })
		if changed <= most {
			return earlier
		}
	}
	return nil
}

func (t *Tallies) keep(counted, inPlaceOf *tallied) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.recent = append(slices.DeleteFunc(t.recent, func(other *tallied) bool { return other == inPlaceOf }), counted); len(t.recent) > maxTallies {
		t.recent = slices.Delete(t.recent, 0, 1)
	}
}

// updated returns the tally of another selection.
func (t *tallied) updated(now selection) tally {
	groups := map[uint32]bool{}
	differences(t.selection, now, func(seg *segment.Segment, a, b *bitset.BitSet) {
		for doc := range segment.Members(a.SymmetricDifference(b)) {
			groups[seg.Groups[doc]] = true
		}
	})
	sum := maps.Clone(t.tally)
	for value, n := range now.inGroups(groups).tally(true) {
		sum[value] += n
	}
	for value, n := range t.inGroups(groups).tally(true) {
		if sum[value] -= n; sum[value] == 0 {
			delete(sum, value)
		}
	}
	return sum
}

// differences visits each segment of two selections, with its set in both.
func differences(a, b selection, visit func(seg *segment.Segment, inA, inB *bitset.BitSet)) {
	var none bitset.BitSet
	left := make(map[*segment.Segment]*bitset.BitSet, len(a.segments))
	for s, seg := range a.segments {
		left[seg.Segment] = a.sets[s]
	}
	for s, seg := range b.segments {
		if inA, ok := left[seg.Segment]; ok {
			visit(seg.Segment, inA, b.sets[s])
			delete(left, seg.Segment)
		} else {
			visit(seg.Segment, &none, b.sets[s])
		}
	}
	for seg, inA := range left {
		visit(seg, inA, &none)
	}
}

// inGroups returns the selected pages of some groups.
func (s selection) inGroups(groups map[uint32]bool) selection {
	some := selection{segments: s.segments}
	for i, seg := range s.segments {
		set := seg.NewSet()
		for group := range groups {
			for doc := range seg.InGroup(group) {
				set.SetTo(uint(doc), s.sets[i].Test(uint(doc)))
			}
		}
		some.sets = append(some.sets, set)
	}
	return some
}
