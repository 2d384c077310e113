package duplicate

import (
	"cmp"
	"slices"
)

const (
	// Below this length, equal texts are duplicates only under equal titles. Such a text is often
	// a notice like "This page has moved", and the title is all that tells the pages apart.
	minCopiedWords = 30

	// indexedHashes is how many of a page's MinHashes are used to look up candidates.
	indexedHashes = 8
	// These bound the work for a site whose pages all come from one template.
	maxScanned  = 128 // for each hash
	maxCompared = 2
	maxGuests   = 8
)

// Page is a page as Groups knows it.
type Page struct {
	URL         string
	Fingerprint *Fingerprint
	// Source and Limited are as in page.Page.
	Source  string
	Limited bool
}

// Groups numbers pages from zero as they join, but gives a duplicate the number of its first copy.
// The zero value is ready for use.
type Groups struct {
	count  uint32
	copies map[[2]uint64]uint32 // by title and text
	// members holds the first page of each group that is long enough to have near duplicates. Members with
	// the same MinHash form a linked list, which starts at latest and goes on by previous. Both count from 1.
	members []member
	latest  map[uint32]int32
	// limited holds, by group, those whose first page is limited.
	limited map[uint32]*limitedGroup
}

// limitedGroup is a group whose first page some visitors cannot see. For them, the pages that came from other sources
// must be duplicates of each other, and not just of that page. So these guests become members too.
type limitedGroup struct {
	source string
	guests []int // places in members
}

type member struct {
	Page
	group    uint32
	previous [indexedHashes]int32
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
		g.copies, g.latest, g.limited = map[[2]uint64]uint32{}, map[uint32]int32{}, map[uint32]*limitedGroup{}
	}
	if p.Fingerprint.Words > 0 { // pages without text have nothing in common
		g.copies[copyKey(p)] = group
	}
	isFirst := group == g.count
	g.count++
	switch host := g.limited[group]; {
	case p.Fingerprint.Words < minWords:
	case isFirst:
		if g.addMember(p, group); p.Limited {
			g.limited[group] = &limitedGroup{source: p.Source}
		}
	case host != nil && host.source != p.Source && len(host.guests) < maxGuests:
		host.guests = append(host.guests, len(g.members))
		g.addMember(p, group)
	}
}

func (g *Groups) addMember(p Page, group uint32) {
	p.Fingerprint = new(*p.Fingerprint) // the caller's would keep its neighbours in memory
	m := member{Page: p, group: group}
	for bin := range indexedHashes {
		key := indexKey(p, bin)
		m.previous[bin], g.latest[key] = g.latest[key], int32(len(g.members)+1)
	}
	g.members = append(g.members, m)
}

func copyKey(p Page) [2]uint64 {
	if p.Fingerprint.Words >= minCopiedWords {
		return [2]uint64{0, p.Fingerprint.Text}
	}
	return [2]uint64{p.Fingerprint.Title, p.Fingerprint.Text}
}

func indexKey(p Page, bin int) uint32 {
	return p.Fingerprint.MinHashes[bin]*indexedHashes + uint32(bin)
}

// nearest returns the group of a near duplicate, or else a new one.
func (g *Groups) nearest(p Page, text func(Page) string) uint32 {
	if candidates := g.candidates(p); len(candidates) > 0 {
		own := read(p.Fingerprint, text(p))
		like := func(m *member) bool { return same(own, read(m.Fingerprint, text(m.Page))) }
		for _, other := range candidates {
			host := g.limited[other.group]
			if like(other) && (host == nil || host.source == p.Source || !slices.ContainsFunc(host.guests, func(i int) bool { return !like(&g.members[i]) })) {
				return other.group
			}
		}
	}
	return g.count
}

// candidates returns the few members that a page resembles most, those of its own name first.
func (g *Groups) candidates(p Page) (candidates []*member) {
	if p.Fingerprint.Words < minWords {
		return nil
	}
	for bin := range indexedHashes {
		for i, scanned := g.latest[indexKey(p, bin)], 0; i != 0 && scanned < maxScanned; scanned++ {
			m := &g.members[i-1]
			if i = m.previous[bin]; p.Fingerprint.resemblance(m.Fingerprint) > 0 {
				candidates = append(candidates, m)
			}
		}
	}
	priority := func(m *member) int {
		if p.Fingerprint.sameName(m.Fingerprint) {
			return bins + p.Fingerprint.resemblance(m.Fingerprint)
		}
		return p.Fingerprint.resemblance(m.Fingerprint)
	}
	slices.SortFunc(candidates, func(a, b *member) int { return cmp.Or(priority(b)-priority(a), cmp.Compare(a.group, b.group)) })
	candidates = slices.Compact(candidates)
	return candidates[:min(len(candidates), maxCompared)]
}
