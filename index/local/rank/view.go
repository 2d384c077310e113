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

	withoutMirrors *bitset.BitSet // Visible less the mirrors of visible pages; nil if the segment has none
	saturated      *[256]float32  // by impact: the most that its frequency can be after score.Saturate
}

// NewSegmentView returns a view.
func NewSegmentView(r *segment.Reader, visible *bitset.BitSet) SegmentView {
	saturated := r.Ceilings()
	for impact, frequency := range saturated {
		saturated[impact] = score.Saturate(frequency)
	}
	v := SegmentView{Reader: r, Visible: visible, saturated: &saturated}
	if len(r.Mirrors) > 0 {
		v.withoutMirrors = visible.Clone()
		for _, m := range r.Mirrors {
			if visible.Test(uint(m.Original)) && r.Boosts[m.Doc] <= r.Boosts[m.Original] {
				v.withoutMirrors.Clear(uint(m.Doc))
			}
		}
	}
	return v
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
