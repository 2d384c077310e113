package index

import (
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/part"
	"freshet/index/internal/rank"
	"freshet/index/query"
)

// layer is the version or a piece of the overlay, with the set of its pages that no later change overrules.
type layer struct {
	*part.Part
	standing *bitset.BitSet
	// sources holds the pages of a piece that is still small enough to be merged with the next.
	sources []*part.Source
}

func wholeLayer(p *part.Part) layer { return layer{Part: p, standing: p.NewSet().Complement()} }

// view is the pages showing at one time. It never changes, so a search sees all of a change or none of it.
type view struct {
	layers []layer // the version first
	// available holds each layer's pages that are neither overruled nor expired. The shelves show all but the control pages.
	available []*bitset.BitSet
	shelves   []rank.Shelf
	// expires is when the next page becomes unavailable, or zero.
	expires time.Time
	summary func() Summary
	counts  func() Counts
}

func newView(layers []layer, cache *part.Cache, now time.Time) *view {
	v := &view{layers: layers}
	var totals part.Totals
	for _, l := range layers {
		totals.Add(l.Totals)
	}
	for _, l := range layers {
		showing := l.standing.Clone()
		for _, doc := range l.Expiring {
			if end := l.Docs[doc].UnavailableAfter; !now.Before(end) {
				showing.Clear(uint(doc))
			} else if v.expires.IsZero() || end.Before(v.expires) {
				v.expires = end
			}
		}
		v.available = append(v.available, showing.Clone())
		for _, docs := range l.Controls {
			for _, doc := range docs {
				showing.Clear(doc)
			}
		}
		v.shelves = append(v.shelves, rank.NewShelf(part.NewReader(l.Part, totals.Averages(), cache), showing))
	}
	v.summary = sync.OnceValue(func() (summary Summary) {
		for s, shelf := range v.shelves {
			pages := int(shelf.Showing.Count())
			if summary.Pages += pages; s > 0 {
				summary.Overlay += pages
			}
		}
		summary.Counts = v.tally().pages()
		return summary
	})
	v.counts = sync.OnceValue(func() Counts { return v.tally().results() })
	return v
}

func (v *view) tally() tally {
	t := newTally()
	for _, doc := range v.showing() {
		t.add(doc)
	}
	return t
}

// withControls returns the shelves, showing also the control pages whose word is a plain word of a query.
func (v *view) withControls(q query.All) []rank.Shelf {
	shelves := slices.Clone(v.shelves)
	for _, word := range query.Words(q) {
		for s := range shelves {
			for _, doc := range shelves[s].Controls[word.Form] {
				if !word.Prefix && v.available[s].Test(doc) {
					shelves[s] = shelves[s].Show(doc)
				}
			}
		}
	}
	return shelves
}

func (v *view) doc(ref rank.Ref) *part.Doc { return &v.shelves[ref.Shelf].Docs[ref.Doc] }

func (v *view) showing() iter.Seq2[rank.Ref, *part.Doc] {
	return func(yield func(rank.Ref, *part.Doc) bool) {
		for s, shelf := range v.shelves {
			for doc := range shelf.Showing.EachSet() {
				if !yield(rank.Ref{Shelf: int32(s), Doc: uint32(doc)}, &shelf.Docs[doc]) {
					return
				}
			}
		}
	}
}

func siteOf(doc *part.Doc) string {
	host, _ := query.SplitAddress(doc.URL)
	return host
}
