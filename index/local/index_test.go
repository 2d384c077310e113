package local

import (
	"errors"
	"fmt"
	"testing"

	"freshet/index/internal/document"
	"freshet/index/local/segment"
	"freshet/internal/page"
)

func TestWarmCachesOnlyTheCommonWords(t *testing.T) {
	for pages, cached := range map[int]bool{10: false, 70: true} {
		dir := t.TempDir()
		batch := func(yield func(*document.Source, error) bool) {
			for i := range pages {
				yield(&document.Source{Page: page.Page{URL: fmt.Sprintf("https://example.org/%02d", i), Content: page.Content{Text: "otter"}}}, nil)
			}
		}
		if _, err := segment.Write(t.Context(), dir, t.TempDir(), []document.Batch{batch}); err != nil {
			t.Fatal(err)
		}
		x, err := Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(x.Warm(t.Context()), x.Close()); err != nil || (x.cache.Free() < cacheBytes) != cached {
			t.Errorf("%d pages: %d bytes are cached, error %v", pages, cacheBytes-x.cache.Free(), err)
		}
	}
}
