package transparency

import (
	"slices"

	"github.com/cespare/xxhash/v2"
)

// distinct counts different texts by their 64-bit hashes, so that millions of URLs fit in a few megabytes. The zero value is empty.
type distinct struct {
	// Hashes are sorted and different up to Settled.
	Hashes  []uint64
	Settled int
}

func (d *distinct) add(text string) { d.addHashes(xxhash.Sum64String(text)) }

func (d *distinct) merge(other distinct) { d.addHashes(other.Hashes...) }

func (d *distinct) addHashes(hashes ...uint64) {
	if d.Hashes = append(d.Hashes, hashes...); len(d.Hashes) > 2*d.Settled+256 {
		d.count()
	}
}

func (d *distinct) count() Count {
	if d.Settled < len(d.Hashes) {
		slices.Sort(d.Hashes)
		d.Hashes = slices.Compact(d.Hashes)
		d.Settled = len(d.Hashes)
	}
	return Count(d.Settled)
}
