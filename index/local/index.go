// Package local is the default engine. It keeps a version as one segment in a folder of this machine,
// and the fresh pages as further small segments in memory, the overlay.
package local

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"freshet/index/internal/engine"
	"freshet/index/local/segment"
	"freshet/index/query"
	"freshet/internal/rights"
)

// cacheBytes bounds the decoded postings that an Index keeps.
const cacheBytes = 256 << 20

// Index implements engine.Index.
type Index struct {
	base    *segment.Segment
	cache   *segment.Cache
	current atomic.Pointer[View]

	applying sync.Mutex // guards overlay
	overlay  overlay
}

// Open maps the index that segment.Write left in a folder, which may be renamed afterwards.
func Open(dir string) (*Index, error) {
	base, err := segment.Open(dir)
	if err != nil {
		return nil, err
	}
	x := &Index{base: base, cache: segment.NewCache(cacheBytes)}
	x.overlay.revisions = map[string]uint64{}
	x.current.Store(newView([]layer{newLayer(base)}, x.cache))
	return x, nil
}

// Pages returns how many pages the index was built with.
func (x *Index) Pages() int { return x.base.Len() }

// Close unmaps the files. Nothing may be using the index.
func (x *Index) Close() error { return x.base.Close() }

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
		x.current.CompareAndSwap(v, newView(v.layers, x.cache))
	}
}

// Warm puts the postings of the commonest words into the cache.
func (x *Index) Warm(ctx context.Context) error {
	v, docFreqs := x.view(), map[string]int{}
	base := v.Segments[0]
	minPages := max(32, base.Len()/128) // rarer words take microseconds
	err := base.Forms(func(form []byte, n int) bool {
		if n >= minPages {
			docFreqs[string(form)] = n
		}
		return ctx.Err() == nil
	})
	if err != nil {
		return err
	}
	for _, common := range engine.CommonestFirst(docFreqs) {
		if ctx.Err() != nil || x.cache.Free() < cacheBytes/4 { // which is left for the rarer words
			break
		}
		if _, err := base.LooseWord(ctx, query.Word{Spelling: common.Value, Loose: true}); err != nil {
			return err
		}
	}
	v.summary()
	return ctx.Err()
}
