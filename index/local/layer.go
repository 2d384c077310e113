package local

import (
	"time"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/document"
	"freshet/index/local/segment"
)

// layer is a segment of the version or of the overlay, with what later changes have done to its pages.
// Views share its sets, so a change copies them first.
type layer struct {
	*segment.Segment
	stored bool
	// live holds the pages that have not been replaced or removed, nor expired. unexpired is the rest of Expiring.
	live      *bitset.BitSet
	unexpired []segment.Expiry
	// shared is as in rank.SegmentView.
	shared *bitset.BitSet
	// sources holds the pages of an overlay segment that is still small enough to be merged with the next.
	sources []*document.Source
}

func newLayer(s *segment.Segment) layer {
	return layer{Segment: s, live: s.Live, unexpired: s.Expiring, shared: s.NewSet()}
}

// markShared marks each page of a segment that follows another in its group, and that other.
func markShared(layers []layer, s *segment.Segment) {
	copied := make([]bool, len(layers))
	mark := func(number uint32) {
		for i := range layers {
			l := &layers[i]
			if doc, ok := l.PageNumbered(number); ok {
				if !copied[i] {
					l.shared, copied[i] = l.shared.Clone(), true
				}
				l.shared.Set(uint(doc))
				return
			}
		}
	}
	for doc := range s.Followers {
		mark(s.Number(doc))
		mark(s.Groups[doc])
	}
}

// expire takes out the pages that are unavailable at a time.
func (l *layer) expire(now time.Time) {
	if len(l.unexpired) == 0 || now.Before(l.unexpired[0].At) {
		return
	}
	for l.live = l.live.Clone(); len(l.unexpired) > 0 && !now.Before(l.unexpired[0].At); l.unexpired = l.unexpired[1:] {
		l.live.Clear(uint(l.unexpired[0].Doc))
	}
}
