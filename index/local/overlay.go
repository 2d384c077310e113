package local

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/local/segment"
	"freshet/internal/page"
)

// maxOverlayPages bounds the pages of one overlay segment, and so the work that one more page can cause.
const maxOverlayPages = 256

// overlay is what Apply remembers beside the view.
type overlay struct {
	revisions map[string]uint64 // of the latest change to each URL
	groups    *segment.Grouper  // nil until the first page comes
}

// Apply implements engine.Index. Searches see all of the changes or none.
func (x *Index) Apply(_ context.Context, changes []page.Change) error {
	x.applying.Lock()
	defer x.applying.Unlock()
	newer := engine.Latest(changes)
	maps.DeleteFunc(newer, func(_ string, change page.Change) bool { return x.isStale(change) })
	if len(newer) == 0 {
		return nil
	}
	layers, err := x.withPages(without(x.view().layers, newer), x.sources(newer))
	if err != nil {
		return fmt.Errorf("index the changed pages: %w", err)
	}
	for url, change := range newer {
		x.overlay.revisions[url] = change.Revision
	}
	x.current.Store(x.newView(layers))
	return nil
}

// Hide implements engine.Index.
func (x *Index) Hide(changes []page.Change) {
	removals := slices.DeleteFunc(slices.Clone(changes), func(c page.Change) bool { return c.Page != nil })
	_ = x.Apply(context.Background(), removals) // only indexing a page can fail
}

// isStale reports whether the index has the revision of a change already, or a later one.
func (x *Index) isStale(change page.Change) bool {
	if revision, ok := x.overlay.revisions[change.URL]; ok {
		return change.Revision <= revision
	}
	s, doc, ok := x.findStored(change.URL)
	return ok && change.Revision <= s.Record(doc).Revision
}

// sources returns the changed pages. One that the version holds keeps what the links to it said,
// unless it has changed its source: hidden pages may have said that among themselves.
func (x *Index) sources(changes map[string]page.Change) (sources []*document.Source) {
	for url, change := range changes {
		if change.Page == nil {
			continue
		}
		source := &document.Source{Page: *change.Page}
		source.URL, source.Revision = url, change.Revision
		if s, doc, ok := x.findStored(url); ok && s.Kind(doc).Source == source.Source {
			source.Anchors, source.PageRank = s.Body(doc).Anchors(), s.Standing(doc).PageRank
		}
		sources = append(sources, source)
	}
	return sources
}

// without returns the layers less the changed pages, and less the overlay segments that this leaves empty.
func without(layers []layer, changes map[string]page.Change) (kept []layer) {
	for _, l := range layers {
		l.live = l.live.Clone()
		for url := range changes {
			if doc, ok := l.Find(url); ok {
				l.live.Clear(uint(doc))
			}
		}
		if l.stored || l.live.Any() {
			kept = append(kept, l)
		}
	}
	return kept
}

// withPages adds pages as new segments. It first merges in the last segments while they are no larger than the new
// one, like the carry of a binary counter. So the segments stay few, and a page is analyzed only a few times.
func (x *Index) withPages(layers []layer, sources []*document.Source) ([]layer, error) {
	if len(sources) == 0 {
		return layers, nil
	}
	if x.overlay.groups == nil {
		x.overlay.groups = segment.RestoreGroups(x.stored)
	}
	for last := layers[len(layers)-1]; last.sources != nil && int(last.live.Count()) <= len(sources); last = layers[len(layers)-1] {
		for doc := range segment.Members(last.live) {
			sources = append(sources, last.sources[doc])
		}
		layers = layers[:len(layers)-1]
	}
	slices.SortFunc(sources, func(a, b *document.Source) int { return strings.Compare(a.URL, b.URL) })
	for chunk := range slices.Chunk(sources, maxOverlayPages) {
		var others []*segment.Segment
		for _, l := range layers {
			others = append(others, l.Segment)
		}
		added, err := segment.NewInMemory(chunk, x.overlay.groups, others)
		if err != nil {
			return nil, err
		}
		l := newLayer(added)
		if len(chunk) < maxOverlayPages {
			l.sources = slices.Clone(chunk)
		}
		layers = append(layers, l)
		markShared(layers, added)
	}
	return layers, nil
}
