package duplicate

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"

	"freshet/index/internal/hashtable"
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
	Fingerprint
	// Source and Limited are as in page.Page.
	Source  string
	Limited bool
}

// Groups gives each page the number of the first of its duplicates to have joined, which may be its own.
// It holds about a hundred bytes for a page, and asks its owner for the rest.
type Groups struct {
	// Verdicts, unless it is nil, spares the comparisons that were made before.
	Verdicts *Verdicts

	page func(n uint32) Page
	text func(n uint32) string

	copies hashtable.Table[uint32] // groups by copyKey
	// members holds the first page of each group that is long enough to have near duplicates. For each indexed MinHash, the members
	// that share a slot of latest form a linked list, which goes on by previous. Both count from 1.
	members []member
	latest  [indexedHashes][]int32
	// limited holds, by group, those whose first page is limited.
	limited map[uint32]*limitedGroup
}

// limitedGroup is a group whose first page some visitors cannot see. For them, the pages that came from other sources
// must be duplicates of each other, and not just of that page. So these guests become members too.
type limitedGroup struct {
	source string
	guests []uint32
}

type member struct {
	page, group uint32
	sketch      sketch
	previous    [indexedHashes]int32
}

// NewGroups returns groups for about so many pages, which have any numbers. text may return "" for a page that is gone.
func NewGroups(expected int, page func(n uint32) Page, text func(n uint32) string) *Groups {
	g := &Groups{
		page: page, text: text, copies: hashtable.New[uint32](expected), members: make([]member, 0, expected), limited: map[uint32]*limitedGroup{},
	}
	for bin := range g.latest {
		g.latest[bin] = make([]int32, 1<<bits.Len(uint(expected)))
	}
	return g
}

// Join returns the group of a page.
func (g *Groups) Join(n uint32) (group uint32) {
	p := g.page(n)
	if copied := g.copies.Get(copyKey(&p.Fingerprint)); copied != nil {
		group = *copied
	} else {
		group = g.nearest(n, &p)
	}
	g.add(n, &p, group)
	return group
}

// Restore records the group that an earlier Join gave. A group's first page must come before its others.
func (g *Groups) Restore(n, group uint32) {
	p := g.page(n)
	g.add(n, &p, group)
}

func (g *Groups) add(n uint32, p *Page, group uint32) {
	if p.Words > 0 { // pages without text have nothing in common
		*g.copies.Add(copyKey(&p.Fingerprint)) = group
	}
	switch host := g.limited[group]; {
	case p.Words < minWords:
	case group == n:
		if g.addMember(n, p, group); p.Limited {
			g.limited[group] = &limitedGroup{source: p.Source}
		}
	case host != nil && host.source != p.Source && len(host.guests) < maxGuests:
		host.guests = append(host.guests, n)
		g.addMember(n, p, group)
	}
}

func (g *Groups) addMember(n uint32, p *Page, group uint32) {
	m := member{page: n, group: group, sketch: sketchOf(&p.Fingerprint)}
	for bin := range indexedHashes {
		slot := g.slot(p, bin)
		m.previous[bin], *slot = *slot, int32(len(g.members)+1)
	}
	g.members = append(g.members, m)
}

func (g *Groups) slot(p *Page, bin int) *int32 {
	return &g.latest[bin][int(p.MinHashes[bin])&(len(g.latest[bin])-1)]
}

func copyKey(f *Fingerprint) uint64 {
	if f.Words >= minCopiedWords {
		return bits.RotateLeft64(f.Text, 1)
	}
	return f.Title ^ bits.RotateLeft64(f.Text, 1)
}

// nearest returns the group of a near duplicate, or else a new one.
func (g *Groups) nearest(n uint32, p *Page) uint32 {
	candidates := g.candidates(p)
	if len(candidates) == 0 {
		return n
	}
	own := sync.OnceValue(func() tokenized { return read(&p.Fingerprint, g.text(n)) })
	unlike := func(other uint32) bool {
		q := g.page(other)
		return !g.Verdicts.get(&p.Fingerprint, &q.Fingerprint, func() bool { return same(own(), read(&q.Fingerprint, g.text(other))) })
	}
	for _, c := range candidates {
		m := &g.members[c.member]
		if host := g.limited[m.group]; !unlike(m.page) && (host == nil || host.source == p.Source || !slices.ContainsFunc(host.guests, unlike)) {
			return m.group
		}
	}
	return n
}

type candidate struct{ member, priority int }

// candidates returns the few members that a page resembles most, those of its own name first.
func (g *Groups) candidates(p *Page) (candidates []candidate) {
	if p.Words < minWords {
		return nil
	}
	own := sketchOf(&p.Fingerprint)
	for bin := range indexedHashes {
		for i, scanned := *g.slot(p, bin), 0; i != 0 && scanned < maxScanned; i, scanned = g.members[i-1].previous[bin], scanned+1 {
			if own.agreed(g.members[i-1].sketch) >= enoughUnderOneName {
				candidates = append(candidates, candidate{member: int(i - 1)})
			}
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return a.member - b.member })
	candidates = slices.Compact(candidates)
	for i := range candidates {
		c := &candidates[i]
		q := g.page(g.members[c.member].page)
		if c.priority = p.resemblance(&q.Fingerprint); c.priority > 0 && p.sameName(&q.Fingerprint) {
			c.priority += bins
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.priority == 0 })
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Or(b.priority-a.priority, a.member-b.member) })
	return candidates[:min(len(candidates), maxCompared)]
}

// sketch holds a byte of each MinHash. Most pages can be told apart by that alone.
type sketch [bins / 8]uint64

func sketchOf(f *Fingerprint) (s sketch) {
	for bin, hash := range f.MinHashes {
		s[bin/8] = s[bin/8]<<8 | uint64(byte(hash*0x9e3779b1>>24))
	}
	return s
}

// agreed counts the equal bytes of two sketches.
func (s sketch) agreed(other sketch) (n int) {
	const low = 0x7f7f7f7f7f7f7f7f
	for i := range s {
		differing := s[i] ^ other[i]
		n += bits.OnesCount64(^((differing&low + low) | differing | low))
	}
	return n
}
