package segment

import (
	"context"
	"errors"
	"sort"

	"freshet/index/internal/duplicate"
	"freshet/index/internal/pagelist"
)

// Grouper finds the duplicates among the pages of a version's segments, and among the fresh pages that come later.
// It numbers them all through.
type Grouper struct {
	groups *duplicate.Groups
	stored []*Segment
	starts []uint32 // of each of those, and then of the fresh pages
	fresh  []freshPage
	// overlay holds the segments in which the texts of the fresh pages are now.
	overlay []*Segment
	// textsRead counts those of stored pages.
	textsRead int
}

type freshPage struct {
	duplicate.Page
	url string
}

func newGrouper(stored []*Segment, expected int) *Grouper {
	g := &Grouper{stored: stored, starts: make([]uint32, len(stored)+1)}
	for i, s := range stored {
		g.starts[i+1] = g.starts[i] + uint32(s.Len())
	}
	g.groups = duplicate.NewGroups(expected, g.page, g.text)
	return g
}

// Group sets the group of each page of a version, whose segments are in some folders.
func Group(ctx context.Context, dirs []string, pages []*pagelist.Page, verdicts *duplicate.Verdicts) (err error) {
	var segments []*Segment
	defer func() {
		for _, s := range segments {
			err = errors.Join(err, s.Close())
		}
	}()
	for i, dir := range dirs {
		segments = append(segments, &Segment{})
		if err := segments[i].openPages(dir); err != nil {
			return err
		}
	}
	// What has been read of a mapped file counts as the build's memory.
	const textsPerRelease = 4096
	g := newGrouper(segments, len(pages))
	g.groups.Verdicts = verdicts
	for i := 0; i < len(pages) && ctx.Err() == nil; i++ {
		pages[i].Group = g.groups.Join(g.starts[pages[i].Segment] + pages[i].Doc)
		if g.textsRead >= textsPerRelease {
			g.textsRead = 0
			for _, s := range segments {
				s.mappings.Release()
			}
		}
	}
	return ctx.Err()
}

// RestoreGroups returns the groups of a version's segments, for fresh pages to join.
func RestoreGroups(segments []*Segment) *Grouper {
	expected := 8192 // fresh pages
	for _, s := range segments {
		expected += int(s.Live.Count())
	}
	g := newGrouper(segments, expected)
	for _, first := range [...]bool{true, false} {
		for _, s := range segments {
			for doc := range Members(s.Live) {
				if n := s.First + doc; (s.Groups[doc] == n) == first {
					g.groups.Restore(n, s.Groups[doc])
				}
			}
		}
	}
	return g
}

// next returns the number of the next fresh page.
func (g *Grouper) next() uint32 { return g.starts[len(g.stored)] + uint32(len(g.fresh)) }

// join returns the group of the next fresh page.
func (g *Grouper) join(s *Segment, doc int) uint32 {
	g.fresh = append(g.fresh, freshPage{s.duplicate(doc), s.URL(doc)})
	return g.groups.Join(g.next() - 1)
}

// locate returns a stored page's segment, or else nil and a place among the fresh pages.
func (g *Grouper) locate(n uint32) (*Segment, int) {
	i := sort.Search(len(g.stored), func(i int) bool { return g.starts[i+1] > n })
	if i == len(g.stored) {
		return nil, int(n - g.starts[i])
	}
	return g.stored[i], int(n - g.starts[i])
}

func (g *Grouper) page(n uint32) duplicate.Page {
	s, doc := g.locate(n)
	if s == nil {
		return g.fresh[doc].Page
	}
	return s.duplicate(doc)
}

func (g *Grouper) text(n uint32) string {
	s, at := g.locate(n)
	if s != nil {
		g.textsRead++
		return s.Body(at).Text()
	}
	wanted := &g.fresh[at]
	for _, s := range g.overlay {
		if doc, ok := s.Find(wanted.url); ok && s.duplicate(doc).Text == wanted.Text {
			return s.Body(doc).Text()
		}
	}
	return ""
}

func (s *Segment) duplicate(doc int) duplicate.Page {
	kind := s.Kind(doc)
	p := duplicate.Page{Source: kind.Source, Limited: kind.Limited}
	p.Subject = make([]uint32, 0, 16)
	s.ReadFingerprint(doc, &p.Fingerprint)
	return p
}
