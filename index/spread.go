package index

import (
	"slices"

	"freshet/index/internal/engine"
)

const (
	// perSite is how many of the first spreadTop hits one site may have while others wait.
	perSite   = 3
	spreadTop = 10
	// A hit moves up from anywhere among the MaxDepth that can be listed, but only if it scores spreadShare of the best.
	spreadShare = 0.3
	// spreadDepth is how many hits a cluster is asked for at first. They are enough for most queries.
	spreadDepth = 100
)

// spreader keeps one site from filling the top of the results. It is given the hits best first, until it is done.
// What it does depends on no limit or offset, so that paging neither repeats nor skips a hit.
type spreader struct {
	done        bool
	best        float32
	sites       []string // of the hits seen
	kept        []int    // those that stay at the top
	demoted     []int    // those that move down behind them
	perSiteSeen map[string]int
}

func (s *spreader) add(m engine.Match) {
	s.best = max(s.best, m.Score)
	if s.done = s.done || m.Score < spreadShare*s.best; s.done {
		return
	}
	site := m.Site()
	if s.perSiteSeen == nil {
		s.perSiteSeen = map[string]int{}
	}
	if s.perSiteSeen[site]++; s.perSiteSeen[site] <= perSite {
		s.kept = append(s.kept, len(s.sites))
	} else {
		s.demoted = append(s.demoted, len(s.sites))
	}
	s.sites = append(s.sites, site)
	s.done = len(s.kept) == spreadTop || len(s.sites) == MaxDepth
}

// arrange reorders the hits that were added. Of each site that had hits moved down, it marks the last one left at the top.
func (s *spreader) arrange(hits []candidate) []candidate {
	if len(s.demoted) == 0 {
		return hits
	}
	hasDemoted := map[string]bool{}
	for _, i := range s.demoted {
		if i < s.kept[len(s.kept)-1] {
			hasDemoted[s.sites[i]] = true
		}
	}
	for _, i := range slices.Backward(s.kept) {
		hits[i].moreFromSite, hasDemoted[s.sites[i]] = hasDemoted[s.sites[i]], false
	}
	arranged := make([]candidate, 0, len(hits))
	for _, i := range slices.Concat(s.kept, s.demoted) {
		arranged = append(arranged, hits[i])
	}
	return append(arranged, hits[len(arranged):]...)
}
