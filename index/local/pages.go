package local

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/duplicate"
	"freshet/index/internal/engine"
	"freshet/index/local/rank"
	"freshet/index/local/segment"
)

func (v *View) facets() rank.Facets {
	facets := rank.NewFacets()
	for ref, seg := range v.Visible {
		facets.Add(seg, ref.Doc)
	}
	return facets
}

func (v *View) summarize() (summary engine.Summary) {
	for s, seg := range v.Segments {
		pages := int(seg.Visible.Count())
		if summary.Pages += pages; !v.layers[s].stored {
			summary.Overlay += pages
		}
	}
	summary.Counts = v.facets().Pages()
	return summary
}

// Summary implements engine.View.
func (v *View) Summary(context.Context) (engine.Summary, error) { return v.summary(), nil }

// Counts implements engine.View.
func (v *View) Counts(context.Context) (engine.Counts, error) { return v.counts(), nil }

// Languages implements engine.View.
func (v *View) Languages() (languages analysis.Languages) {
	for _, seg := range v.Segments {
		_, in := seg.Size()
		languages |= in
	}
	return languages
}

// URLs implements engine.View.
func (v *View) URLs(context.Context) (urls []string, err error) {
	for s, held := range v.held {
		for doc := range segment.Members(held) {
			urls = append(urls, v.Segments[s].URL(int(doc)))
		}
	}
	return urls, nil
}

// Holds implements engine.View.
func (v *View) Holds(_ context.Context, url string) (revision uint64, ok bool, err error) {
	for s, seg := range v.Segments {
		if doc, ok := seg.Find(url); ok && v.held[s].Test(uint(doc)) {
			return seg.Record(doc).Revision, true, nil
		}
	}
	return 0, false, nil
}

// Groups implements engine.View.
func (v *View) Groups(_ context.Context, urls []string) ([][]string, error) {
	groups := map[uint32][]string{}
	for _, url := range urls {
		for _, seg := range v.Segments {
			if doc, ok := seg.Find(url); ok && seg.Visible.Test(uint(doc)) {
				groups[seg.Groups[doc]] = nil
			}
		}
	}
	for ref, seg := range v.Visible {
		if members, wanted := groups[seg.Groups[ref.Doc]]; wanted {
			groups[seg.Groups[ref.Doc]] = append(members, seg.URL(int(ref.Doc)))
		}
	}
	return slices.Collect(maps.Values(groups)), nil
}

// UniquePages implements engine.View.
func (v *View) UniquePages(_ context.Context, n int, accept func(*document.Record) bool) (unique []*document.Record, err error) {
	titles, groups := map[uint64]int{}, map[uint32]int{}
	var f duplicate.Fingerprint
	for ref, seg := range v.Visible {
		seg.ReadFingerprint(int(ref.Doc), &f)
		titles[f.Title]++
		groups[seg.Groups[ref.Doc]]++
	}
	for _, ref := range v.shuffled() {
		if len(unique) >= n {
			break
		}
		seg, doc := v.Segments[ref.Segment], int(ref.Doc)
		if seg.ReadFingerprint(doc, &f); titles[f.Title] > 1 || groups[seg.Groups[doc]] > 1 {
			continue
		}
		if record := seg.Record(doc); accept(record) {
			unique = append(unique, record)
		}
	}
	return unique, nil
}

// RandomPages implements engine.View.
func (v *View) RandomPages(_ context.Context, n int) (pages []engine.Page, err error) {
	refs := v.shuffled()
	for _, ref := range refs[:min(n, len(refs))] {
		seg := v.Segments[ref.Segment]
		pages = append(pages, engine.Page{Record: seg.Record(int(ref.Doc)), Body: seg.Body(int(ref.Doc))})
	}
	return pages, nil
}

// shuffled returns the visible pages in a random order that is the same each time.
func (v *View) shuffled() (refs []rank.Ref) {
	for ref := range v.Visible {
		refs = append(refs, ref)
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(refs), func(i, j int) { refs[i], refs[j] = refs[j], refs[i] })
	return refs
}
