package segment

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// Number returns the number of a page among those of all segments.
func (s *Segment) Number(doc uint32) uint32 { return s.First + doc }

// PageNumbered returns the page with a Number, if it is one of the segment's.
func (s *Segment) PageNumbered(number uint32) (doc uint32, ok bool) {
	return number - s.First, number >= s.First && int(number-s.First) < s.Len()
}

// Followers yields the pages that are not the first of their groups.
func (s *Segment) Followers(yield func(doc uint32) bool) {
	for doc, group := range s.Groups {
		if group != s.Number(uint32(doc)) && !yield(uint32(doc)) {
			return
		}
	}
}

func (s *Segment) sortFollowers() []uint32 {
	return slices.SortedFunc(s.Followers, func(a, b uint32) int { return cmp.Compare(s.Groups[a], s.Groups[b]) })
}

// InGroup yields the segment's pages of a group.
func (s *Segment) InGroup(group uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		if doc, ok := s.PageNumbered(group); ok && s.Groups[doc] == group && !yield(doc) {
			return
		}
		followers := s.followersByGroup()
		i := sort.Search(len(followers), func(i int) bool { return s.Groups[followers[i]] >= group })
		for i < len(followers) && s.Groups[followers[i]] == group && yield(followers[i]) {
			i++
		}
	}
}
