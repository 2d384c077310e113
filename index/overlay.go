package index

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"freshet/index/internal/duplicate"
	"freshet/index/internal/part"
	"freshet/internal/page"
)

// maxPiece bounds the pages of one piece of the overlay, and so the work that one more page can cause.
const maxPiece = 256

// overlay is what Apply remembers beside the view.
type overlay struct {
	revisions map[string]uint64 // of the latest change to each URL
	groups    *duplicate.Groups // nil until the first page comes
}

// Apply lays changes over the version. A change that is no newer than what is known of its
// page does nothing, so changes may come twice and in any order. Searches see all of them or none.
func (s *Searcher) Apply(_ context.Context, changes []page.Change) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	return s.read(func(v *view) error {
		news := s.news(changes)
		if len(news) == 0 {
			return nil
		}
		layers, err := s.withPages(without(v.layers, news), s.sources(news))
		if err != nil {
			return fmt.Errorf("index the changed pages: %w", err)
		}
		for url, change := range news {
			s.overlay.revisions[url] = change.Revision
		}
		s.current.Store(newView(layers, s.cache, time.Now()))
		return nil
	})
}

// news returns the latest change to each page, if it overrules what is known.
func (s *Searcher) news(changes []page.Change) map[string]page.Change {
	news := map[string]page.Change{}
	for _, change := range changes {
		known, ok := s.overlay.revisions[change.URL]
		if earlier, found := news[change.URL]; found {
			known, ok = earlier.Revision, true
		} else if doc, found := s.version.Find(change.URL); found && !ok {
			known, ok = s.version.Docs[doc].Revision, true
		}
		if !ok || change.Revision > known {
			news[change.URL] = change
		}
	}
	return news
}

// sources returns the changed pages. One that the version holds keeps what the links to it said.
func (s *Searcher) sources(news map[string]page.Change) []*part.Source {
	var sources []*part.Source
	for _, url := range slices.Sorted(maps.Keys(news)) {
		change := news[url]
		if change.Page == nil {
			continue
		}
		source := &part.Source{Page: *change.Page}
		source.URL, source.Revision = url, change.Revision
		if doc, ok := s.version.Find(url); ok {
			source.Anchors, source.Rank = s.version.Anchors(doc), s.version.Docs[doc].Rank
		}
		sources = append(sources, source)
	}
	return sources
}

// without returns the layers less the changed pages, and less the pieces that this leaves empty.
func without(layers []layer, news map[string]page.Change) []layer {
	var kept []layer
	for i, l := range layers {
		l.standing = l.standing.Clone()
		for url := range news {
			if doc, ok := l.Find(url); ok {
				l.standing.Clear(uint(doc))
			}
		}
		if i == 0 || l.standing.Any() {
			kept = append(kept, l)
		}
	}
	return kept
}

// withPages adds pages as new pieces. They first take in the last pieces that are no larger,
// like the carry of a binary counter, so pieces stay few and a page is analysed only a few times.
func (s *Searcher) withPages(layers []layer, sources []*part.Source) ([]layer, error) {
	if len(sources) == 0 {
		return layers, nil
	}
	if s.overlay.groups == nil {
		s.overlay.groups = s.version.RestoreGroups()
	}
	for last := layers[len(layers)-1]; last.sources != nil && int(last.standing.Count()) <= len(sources); last = layers[len(layers)-1] {
		for doc := range last.standing.EachSet() {
			sources = append(sources, last.sources[doc])
		}
		layers = layers[:len(layers)-1]
	}
	slices.SortFunc(sources, func(a, b *part.Source) int { return strings.Compare(a.URL, b.URL) })
	for chunk := range slices.Chunk(sources, maxPiece) {
		var others []*part.Part
		for _, l := range layers {
			others = append(others, l.Part)
		}
		piece, err := part.InMemory(chunk, s.overlay.groups, others)
		if err != nil {
			return nil, err
		}
		l := wholeLayer(piece)
		if len(chunk) < maxPiece {
			l.sources = slices.Clone(chunk)
		}
		layers = append(layers, l)
	}
	return layers, nil
}
