package local

import (
	"context"
	"maps"
	"slices"

	"freshet/index/analysis"
	"freshet/index/internal/engine"
	"freshet/index/local/rank"
)

func (v *View) summarize() (summary engine.Summary) {
	for s, seg := range v.Segments {
		pages := int(seg.Visible.Count())
		if summary.Pages += pages; !v.layers[s].stored {
			summary.Overlay += pages
		}
	}
	summary.Counts = rank.CountPages(v.Segments, v.visibleSets())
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
	for group := range groups {
		for _, seg := range v.Segments {
			for doc := range seg.InGroup(group) {
				if seg.Visible.Test(uint(doc)) {
					groups[group] = append(groups[group], seg.URL(int(doc)))
				}
			}
		}
	}
	return slices.Collect(maps.Values(groups)), nil
}
