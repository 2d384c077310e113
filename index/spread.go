package index

import "slices"

const (
	// perSite is how many of the first spreadTop hits one site may have while others wait.
	perSite   = 3
	spreadTop = 10
	// A hit moves up only from the first spreadDepth, and only if it scores spreadShare of the best.
	spreadDepth = 100
	spreadShare = 0.4
)

// spreader keeps one site from filling the top of the results. It sees the hits best first, and
// what it does depends on no limit or offset, so that paging neither repeats nor skips a hit.
type spreader struct {
	done    bool
	best    float32
	sites   []string // of the hits seen
	kept    []int    // those that stay at the top
	crowded []int    // those that make way
	held    map[string]int
}

func (s *spreader) see(site string, score float32) {
	s.best = max(s.best, score)
	if s.done = s.done || score < spreadShare*s.best; s.done {
		return
	}
	if s.held == nil {
		s.held = map[string]int{}
	}
	if s.held[site]++; s.held[site] <= perSite {
		s.kept = append(s.kept, len(s.sites))
	} else {
		s.crowded = append(s.crowded, len(s.sites))
	}
	s.sites = append(s.sites, site)
	s.done = len(s.kept) == spreadTop || len(s.sites) == spreadDepth
}

// arrange reorders the hits that were seen, and marks the last top hit of each site that made way.
func (s *spreader) arrange(hits []found) []found {
	madeWay := map[string]bool{}
	for _, i := range s.crowded {
		if i < s.kept[len(s.kept)-1] {
			madeWay[s.sites[i]] = true
		}
	}
	for _, i := range slices.Backward(s.kept) {
		hits[i].moreFromSite, madeWay[s.sites[i]] = madeWay[s.sites[i]], false
	}
	arranged := make([]found, 0, len(hits))
	for _, i := range slices.Concat(s.kept, s.crowded) {
		arranged = append(arranged, hits[i])
	}
	return append(arranged, hits[len(arranged):]...)
}
