package latency

import (
	"maps"
	"math"
	"slices"
	"time"
)

// histogram counts durations in buckets 1% wide. A month's range needs some 3,500 of them.
type histogram map[int]bucket

type bucket struct {
	Count   int
	Longest time.Duration
}

func (h histogram) add(d time.Duration, count int) {
	key := int(math.Log1p(float64(d)) / math.Log(1.01))
	h[key] = bucket{h[key].Count + count, max(h[key].Longest, d)}
}

func (h histogram) size() (n int) {
	for _, b := range h {
		n += b.Count
	}
	return n
}

func (h histogram) percentile(p int) (d time.Duration) {
	rank := (h.size()*p + 99) / 100
	for _, key := range slices.Sorted(maps.Keys(h)) {
		if d, rank = h[key].Longest, rank-h[key].Count; rank <= 0 {
			break
		}
	}
	return d
}
