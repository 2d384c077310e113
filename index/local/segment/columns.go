package segment

import (
	"math"
	"sync"
	"time"
)

// Column is a key of each page, with the range of the keys in each block. So most blocks can be passed over unread.
type Column struct {
	Key    func(doc uint32) int64
	Ranges func() []Range // made at the first call
}

// Range is the least and the greatest of some keys.
type Range struct{ Least, Most int64 }

func (r Range) holds(key int64) bool { return r.Least <= key && key <= r.Most }

// Columns holds the keys by which pages are ordered without a word, the greatest first.
type Columns struct {
	// ByPublished is in seconds. An undated page is from the year 1.
	ByPublished  Column
	BySearchable Column
	// ByBoost is ScoreKey of the page's boost.
	ByBoost Column
}

func (s *Segment) prepareColumns() {
	s.ByPublished = s.newColumn(func(doc uint32) int64 { return s.Published(int(doc)).Unix() })
	s.BySearchable = s.newColumn(func(doc uint32) int64 { return int64(s.Searchable(int(doc)).Sub(time.Unix(0, 0))) })
	s.ByBoost = s.newColumn(func(doc uint32) int64 { return s.ScoreKey(doc, s.Boosts[doc]) })
}

// PrepareOrders does now what the first search in each order, and the first for a group's pages, would have to.
func (s *Segment) PrepareOrders() {
	for _, column := range [...]Column{s.ByPublished, s.BySearchable, s.ByBoost} {
		column.Ranges()
	}
	s.followersByGroup()
}

func (s *Segment) newColumn(key func(doc uint32) int64) Column {
	return Column{key, sync.OnceValue(func() []Range {
		ranges := make([]Range, len(s.Blocks))
		for doc := range uint32(s.Len()) {
			r, k := &ranges[doc/BlockPages], key(doc)
			if doc%BlockPages == 0 {
				*r = Range{k, k}
			}
			*r = Range{min(r.Least, k), max(r.Most, k)}
		}
		return ranges
	})}
}

// ScoreKey orders pages by a score, which is not negative, and then by the shorter URL.
func (s *Segment) ScoreKey(doc uint32, score float32) int64 {
	return int64(math.Float32bits(score))<<32 | int64(^little.Uint32(s.row(int(doc))[rowURLLength:]))
}
