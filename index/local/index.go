// Package local is the default engine. It keeps a version as a few segments in a folder of this machine,
// and the fresh pages as further small segments in memory, the overlay.
package local

import (
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"freshet/index/internal/engine"
	"freshet/index/internal/pagelist"
	"freshet/index/local/rank"
	"freshet/index/local/segment"
	"freshet/internal/rights"
)

// cacheBytes bounds the decoded postings that an Index keeps.
const cacheBytes = 256 << 20

// Index implements engine.Index.
type Index struct {
	stored  []*segment.Segment
	cache   *segment.Cache
	tallies rank.Tallies
	current atomic.Pointer[View]

	applying sync.Mutex // guards overlay
	overlay  overlay
}

// Open maps the segments of the version in a folder, which may be renamed afterwards.
func Open(dir string, list *pagelist.List) (*Index, error) {
	starts, standings := pagelist.Starts(list.Segments), make([]*segment.Standings, len(list.Segments))
	for i, s := range list.Segments {
		standings[i] = segment.NewStandings(starts[i], s.Pages)
	}
	for p := list.Reader(); p.Next(); {
		standings[p.Segment].Set(int(p.Doc), segment.Standing{Group: p.Group, PageRank: p.PageRank, Seen: p.Seen, Searchable: p.Searchable})
	}
	x := &Index{cache: segment.NewCache(cacheBytes)}
	var layers []layer
	for i, listed := range list.Segments {
		s, err := segment.Open(filepath.Join(dir, listed.Path()), standings[i])
		if err != nil {
			return nil, errors.Join(err, x.Close())
		}
		x.stored, layers = append(x.stored, s), append(layers, newLayer(s))
		layers[i].stored = true
	}
	for _, s := range x.stored {
		markShared(layers, s)
	}
	x.overlay.revisions = map[string]uint64{}
	x.current.Store(x.newView(layers))
	return x, nil
}

// Pages returns how many pages the index was built with.
func (x *Index) Pages() (n int) {
	for _, s := range x.stored {
		n += int(s.Live.Count())
	}
	return n
}

// Close unmaps the files. Nothing may be using the index.
func (x *Index) Close() (err error) {
	for _, s := range x.stored {
		err = errors.Join(err, s.Close())
	}
	return err
}

// findStored returns the page that the index was built with for a URL.
func (x *Index) findStored(url string) (s *segment.Segment, doc int, ok bool) {
	for _, s := range x.stored {
		if doc, ok := s.Find(url); ok && s.Live.Test(uint(doc)) {
			return s, doc, true
		}
	}
	return nil, 0, false
}

// View implements engine.Index.
func (x *Index) View(hidden *rights.Hidden) engine.View {
	v := x.view()
	if hidden == nil {
		return v
	}
	return v.visitors.Get(hidden, func() *View { return v.without(hidden) })
}

func (x *Index) view() *View {
	for {
		v := x.current.Load()
		if v.expires.IsZero() || time.Now().Before(v.expires) {
			return v
		}
		x.current.CompareAndSwap(v, x.newView(v.layers))
	}
}
