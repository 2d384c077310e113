package duplicate

import (
	"cmp"
	"slices"
)

const (
	// A shorter text under two titles is a notice such as "This page has moved", and the title is what the page says.
	minCopiedWords = 30

	// filed is how many of its least hashes lead to a group.
	filed = 8
	// These bound the work for a site whose pages all come from one template.
	maxScanned  = 128 // for each hash
	maxCompared = 2
)

// Page is a page as Groups knows it.
type Page struct {
	URL   string
	Print *Print
}

// Groups numbers pages from zero as they join, but gives a duplicate the number of its first copy.
// The zero value is ready for use.
type Groups struct {
	count  uint32
	copies map[[2]uint64]uint32 // by title and text
	// members holds the first page of each group that may have near duplicates.
	// Those that share a hash are chained from latest, and counted from 1.
	members []member
	latest  map[uint32]int32
}

type member struct {
	Page
	group   uint32
	earlier [filed]int32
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
		g.copies, g.latest = map[[2]uint64]uint32{}, map[uint32]int32{}
	}
	if p.Print.Words > 0 { // pages without text have nothing in common
		g.copies[copyKey(p)] = group
	}
	isFirst := group == g.count
	if g.count++; isFirst && p.Print.Words >= minWords {
		kept := *p.Print // a pointer would keep its neighbours in memory
		m := member{Page: Page{p.URL, &kept}, group: group}
		for class := range filed {
			key := fileKey(p, class)
			m.earlier[class], g.latest[key] = g.latest[key], int32(len(g.members)+1)
		}
		g.members = append(g.members, m)
	}
}

func copyKey(p Page) [2]uint64 {
	if p.Print.Words >= minCopiedWords {
		return [2]uint64{0, p.Print.Text}
	}
	return [2]uint64{p.Print.Title, p.Print.Text}
}

func fileKey(p Page, class int) uint32 { return p.Print.Least[class]*filed + uint32(class) }

// nearest returns the group of a near duplicate, or else a new one.
func (g *Groups) nearest(p Page, text func(Page) string) uint32 {
	if likely := g.likely(p); len(likely) > 0 {
		own := read(p.Print, text(p))
		for _, other := range likely {
			if same(own, read(other.Print, text(other.Page))) {
				return other.group
			}
		}
	}
	return g.count
}

// likely returns the few members that a page resembles most, those of its own name first.
func (g *Groups) likely(p Page) (likely []*member) {
	if p.Print.Words < minWords {
		return nil
	}
	for class := range filed {
		for i, scanned := g.latest[fileKey(p, class)], 0; i != 0 && scanned < maxScanned; scanned++ {
			m := &g.members[i-1]
			if i = m.earlier[class]; p.Print.resemblance(m.Print) > 0 {
				likely = append(likely, m)
			}
		}
	}
	promise := func(m *member) int {
		if p.Print.namedAlike(m.Print) {
			return classes + p.Print.resemblance(m.Print)
		}
		return p.Print.resemblance(m.Print)
	}
	slices.SortFunc(likely, func(a, b *member) int { return cmp.Or(promise(b)-promise(a), cmp.Compare(a.group, b.group)) })
	likely = slices.Compact(likely)
	return likely[:min(len(likely), maxCompared)]
}
