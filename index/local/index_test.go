package local

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"freshet/index/internal/document"
	"freshet/index/internal/pagelist"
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
		only := pagelist.Segment{Pages: pages}
		listed := make([]*pagelist.Page, pages)
		for doc := range uint32(pages) {
			listed[doc] = &pagelist.Page{Doc: doc, Group: doc}
		}
		err := errors.Join(os.MkdirAll(filepath.Join(dir, only.Path()), 0o700), pagelist.Write(dir, []pagelist.Segment{only}, listed))
		_, unwritten := segment.Write(t.Context(), filepath.Join(dir, only.Path()), t.TempDir(), []document.Batch{batch})
		list, unread := pagelist.Read(dir)
		if err := errors.Join(err, unwritten, unread); err != nil {
			t.Fatal(err)
		}
		x, err := Open(dir, list)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(x.Warm(t.Context()), x.Close()); err != nil || (x.cache.Free() < cacheBytes) != cached {
			t.Errorf("%d pages: %d bytes are cached, error %v", pages, cacheBytes-x.cache.Free(), err)
		}
	}
}
