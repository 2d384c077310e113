package rank

import (
	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/engine"
	"freshet/index/local/segment"
	"freshet/index/score"
)

// SegmentView is a segment with the set of its pages that a search may show.
type SegmentView struct {
	*segment.Reader
	Visible *bitset.BitSet
	// Shared holds at least the pages that have a duplicate in any segment. The others can be counted without their groups.
	Shared *bitset.BitSet

	withoutMirrors *bitset.BitSet // Visible less the mirrors of visible pages, or nil
	saturated      *[256]float32  // by impact: the most that its frequency can be after score.Saturate
}

// NewSegmentView returns a view.
func NewSegmentView(r *segment.Reader, visible, shared *bitset.BitSet) SegmentView {
	saturated := r.Ceilings()
	for impact, frequency := range saturated {
		saturated[impact] = score.Saturate(frequency)
	}
	return SegmentView{Reader: r, Visible: visible, Shared: shared, withoutMirrors: r.WithoutMirrors(visible), saturated: &saturated}
}

// Readers returns those of some views.
func Readers(views []SegmentView) segment.Readers {
	readers := make(segment.Readers, len(views))
	for s := range views {
		readers[s] = views[s].Reader
	}
	return readers
}

// Show returns the view with one more page visible.
func (v SegmentView) Show(doc uint) SegmentView {
	v.Visible, v.withoutMirrors = v.Visible.Clone().Set(doc), nil
	return v
}

// Ref names a page by its segment and its number there.
type Ref struct {
	Segment int32
	Doc     uint32
}

// ID returns the page's ID as an engine.Match.
func (r Ref) ID() uint64 { return uint64(r.Segment)<<32 | uint64(r.Doc) }

func refOf(m engine.Match) Ref { return Ref{int32(m.ID >> 32), uint32(m.ID)} }
