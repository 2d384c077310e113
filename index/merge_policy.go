package index

import "slices"

const (
	// maxSegments bounds the cost of a search, which looks each word up in each segment.
	maxSegments = 6
	// maxDeleted is the share of a segment's pages that may be deleted. They take disk space, and their postings are still read.
	maxDeleted = 0.25
)

// planMerge says which segments a build merges into its new one, which has so many fresh pages.
//
// When there would be too many segments it takes the smallest, and then each next one that is no larger than all that it has by then.
// So the sizes grow by steps, and a page is indexed again only a few times.
func planMerge(segments []Segment, fresh int) (merged []bool) {
	merged = make([]bool, len(segments))
	var rest []int
	for i, s := range segments {
		if merged[i] = s.Live() == 0 || float64(s.Deleted) > maxDeleted*float64(s.Pages); merged[i] {
			fresh += s.Live()
		} else {
			rest = append(rest, i)
		}
	}
	if fresh == 0 || len(rest) < maxSegments {
		return merged
	}
	slices.SortStableFunc(rest, func(a, b int) int { return segments[a].Live() - segments[b].Live() })
	for n, i := range rest {
		if len(rest)-n < maxSegments && segments[i].Live() > fresh {
			break
		}
		merged[i], fresh = true, fresh+segments[i].Live()
	}
	return merged
}
