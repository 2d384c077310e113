package rank

import (
	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/part"
)

// Shelf is a part with the set of its pages that may be shown.
type Shelf struct {
	*part.Reader
	Showing *bitset.BitSet

	originals *bitset.BitSet // Showing without the mirrors of showing pages; nil if there are none
	saturated *[256]float32  // the most that each level can give
}

// NewShelf returns a shelf.
func NewShelf(r *part.Reader, showing *bitset.BitSet) Shelf {
	saturated := r.Ceilings()
	for level, frequency := range saturated {
		saturated[level] = saturate(frequency)
	}
	shelf := Shelf{Reader: r, Showing: showing, saturated: &saturated}
	if len(r.Mirrors) > 0 {
		shelf.originals = showing.Clone()
		for _, m := range r.Mirrors {
			if showing.Test(uint(m.Original)) {
				shelf.originals.Clear(uint(m.Doc))
			}
		}
	}
	return shelf
}

// Show returns the shelf with one more page showing.
func (s Shelf) Show(doc uint) Shelf {
	s.Showing, s.originals = s.Showing.Clone().Set(doc), nil
	return s
}

// Ref names a page by its shelf and its number there.
type Ref struct {
	Shelf int32
	Doc   uint32
}
