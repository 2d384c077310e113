package local

import (
	"context"
	"math"

	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/local/rank"
)

// scattered yields the visible pages in an order that is the same each time, and any start of which is spread evenly over them.
func (v *View) scattered(yield func(*rank.SegmentView, int) bool) {
	pages := 0
	for _, seg := range v.Segments {
		pages += seg.Len()
	}
	// Steps of the golden section never fall into a pattern, and reach every page if they share no factor with the number of pages.
	step := int(float64(pages)/math.Phi) + 1
	for gcd(step, pages) > 1 && pages > 0 {
		step++
	}
	for i, at := 0, 0; i < pages; i, at = i+1, (at+step)%pages {
		s, doc := 0, at
		for ; doc >= v.Segments[s].Len(); s++ {
			doc -= v.Segments[s].Len()
		}
		if seg := &v.Segments[s]; seg.Visible.Test(uint(doc)) && !yield(seg, doc) {
			return
		}
	}
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// UniquePages implements engine.View.
func (v *View) UniquePages(_ context.Context, n int, accept func(*document.Record) bool) (unique []*document.Record, err error) {
	const triedForEach = 32
	type candidate struct {
		seg   *rank.SegmentView
		doc   int
		title uint64
	}
	var candidates []candidate
	titles := map[uint64]int{}
	for seg, doc := range v.scattered {
		if len(candidates) >= triedForEach*n {
			break
		}
		if !seg.Shared.Test(uint(doc)) {
			title := seg.TitleHash(doc)
			candidates, titles[title] = append(candidates, candidate{seg, doc, title}), 0
		}
	}
	for ref, seg := range v.Visible {
		title := seg.TitleHash(int(ref.Doc))
		if pages, wanted := titles[title]; wanted {
			titles[title] = pages + 1
		}
	}
	for i := 0; i < len(candidates) && len(unique) < n; i++ {
		if c := candidates[i]; titles[c.title] == 1 {
			if record := c.seg.Record(c.doc); accept(record) {
				unique = append(unique, record)
			}
		}
	}
	return unique, nil
}

// RandomPages implements engine.View.
func (v *View) RandomPages(_ context.Context, n int) (pages []engine.Page, err error) {
	for seg, doc := range v.scattered {
		if len(pages) >= n {
			break
		}
		pages = append(pages, engine.Page{Record: seg.Record(doc), Body: seg.Body(doc)})
	}
	return pages, nil
}
