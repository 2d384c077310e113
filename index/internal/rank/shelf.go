package rank

import (
	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/part"
)

// Shelf is a part with the set of its pages that may be shown.
type Shelf struct {
	*part.Reader
	Showing *bitset.BitSet

	saturated *[256]float32 // the most that each level can give
}

// NewShelf returns a shelf.
func NewShelf(r *part.Reader, showing *bitset.BitSet) Shelf {
	saturated := r.Ceilings()
	for level, frequency := range saturated {
		saturated[level] = saturate(frequency)
	}
	return Shelf{r, showing, &saturated}
}

// Ref names a page by its shelf and its number there.
type Ref struct {
	Shelf int32
	Doc   uint32
}
