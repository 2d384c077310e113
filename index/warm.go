package index

import (
	"cmp"
	"context"
)

// Warm puts the lists of the commonest words into the cache, and loads what the first searches would.
func (s *Searcher) Warm(ctx context.Context) error {
	return s.read(func(v *view) error {
		version, pages := v.shelves[0], map[string]int{}
		// Rarer words take microseconds. A quarter of the cache is left for them.
		minPages := max(32, len(version.Docs)/128)
		err := version.Forms(func(form []byte, n int) bool {
			if n >= minPages {
				pages[string(form)] = n
			}
			return ctx.Err() == nil
		})
		for _, common := range commonestFirst(pages) {
			if err != nil || ctx.Err() != nil || s.cache.Free() < cacheBytes/4 {
				break
			}
			_, err = version.Word(ctx, common.Value)
		}
		v.summary()
		return cmp.Or(err, ctx.Err())
	})
}
