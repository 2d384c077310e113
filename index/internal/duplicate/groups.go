package duplicate

import (
	"slices"

	"freshet/index/internal/analysis"
)

const (
	// Texts of minWords are the same if one unbroken run of words makes up minRun of each:
	// they differ in a date line or a footer. In a shorter text every word counts.
	minWords = 80
	minRun   = 0.8
	// Texts of minEditedWords under one title may also differ here and there, if they share
	// minShared of their shingles. Pages from one template differ so too, but have titles of their own.
	minEditedWords = 200
	minShared      = 0.95

	// These bound the work for a site that gives every page the same title.
	maxScanned  = 2000
	maxCompared = 4
)

// Page is a page as Groups knows it.
type Page struct {
	URL   string
	Print *Print
}

// Groups numbers pages from zero, giving duplicates the same number. The zero value is ready for use.
type Groups struct {
	count  uint32
	copies map[[2]uint64]uint32 // by title and text
	first  map[uint64][]member  // the first page of each group, by name
}

type member struct {
	Page
	group uint32
}

// Join returns the group of a page. It reads pages through text, which may return "" for one that is gone.
func (g *Groups) Join(p Page, text func(Page) string) uint32 {
	group, ok := g.copies[copyKey(p)]
	if !ok {
		group = g.nearest(p, text)
	}
	g.Restore(p, group)
	return group
}

// Restore records the group that an earlier Join gave. Pages must come in the order in which they joined.
func (g *Groups) Restore(p Page, group uint32) {
	if g.copies == nil {
		g.copies, g.first = map[[2]uint64]uint32{}, map[uint64][]member{}
	}
	if p.Print.Words > 0 { // pages without text have nothing in common
		g.copies[copyKey(p)] = group
	}
	if group < g.count {
		return
	}
	g.count = group + 1
	if p.Print.Words >= minWords {
		kept := *p.Print // a pointer would keep its neighbours in memory
		g.first[kept.Name] = append(g.first[kept.Name], member{Page{p.URL, &kept}, group})
	}
}

func copyKey(p Page) [2]uint64 { return [2]uint64{p.Print.Title, p.Print.Text} }

// nearest returns the group of a near duplicate, or else a new one.
func (g *Groups) nearest(p Page, text func(Page) string) uint32 {
	if p.Print.Words < minWords {
		return g.count
	}
	var own []uint64
	named, compared := g.first[p.Print.Name], 0
	for _, other := range slices.Backward(named[max(0, len(named)-maxScanned):]) {
		if !p.Print.resembles(other.Print) {
			continue
		}
		if own == nil {
			own = shingles(text(p))
		}
		if same(own, shingles(text(other.Page)), p.Print.Title == other.Print.Title) {
			return other.group
		}
		if compared++; compared == maxCompared {
			break
		}
	}
	return g.count
}

func shingles(text string) []uint64 {
	var words []uint64
	for _, form := range analysis.Forms(text) {
		words = append(words, Hash(form))
	}
	n := max(0, len(words)-shingleWords+1)
	for i := range n {
		words[i] = shingle(words[i:])
	}
	return words[:n]
}

func same(a, b []uint64, sameTitle bool) bool {
	unmatched := make(map[uint64]int, len(b))
	for _, s := range b {
		unmatched[s]++
	}
	var shared, run, longestRun int
	for _, s := range a {
		if unmatched[s] == 0 {
			run = 0
			continue
		}
		unmatched[s]--
		shared, run = shared+1, run+1
		longestRun = max(longestRun, run)
	}
	longer := float64(max(len(a), len(b)))
	return float64(longestRun) >= minRun*longer || sameTitle && longer >= minEditedWords && float64(shared) >= minShared*longer
}
