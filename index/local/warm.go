package local

import (
	"context"

	"freshet/index/analysis"
	"freshet/index/internal/engine"
	"freshet/index/local/segment"
	"freshet/index/query"
)

// Warm makes what the first searches would have to: the summary, the columns, and the postings of the commonest words.
// Each build waits for it, so it finds those words in a sample of the pages.
func (x *Index) Warm(ctx context.Context) error {
	const leastPages, mostWords = 32, 600 // in fewer pages, a word takes microseconds
	v := x.view()
	v.summary()
	for _, seg := range v.Segments {
		seg.PrepareOrders()
	}
	words, err := v.sampleWords(ctx)
	if err != nil {
		return err
	}
	for _, w := range words[:min(len(words), mostWords)] {
		if w.Pages < leastPages || x.cache.Free() < cacheBytes/4 { // which is left for the rarer words
			break
		}
		word := &segment.Word{Word: query.Word{Spelling: w.Value, Loose: true}}
		for _, seg := range v.Segments {
			if _, err := seg.Word(ctx, word); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// sampleWords estimates the number of pages of the commonest words, from a passage each of some pages.
func (v *View) sampleWords(ctx context.Context) ([]engine.Count, error) {
	const sampled = 256
	pages, err := v.RandomPages(ctx, sampled)
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for _, p := range pages {
		passages := p.Body.AppendPassages(nil)
		if len(passages) == 0 {
			continue
		}
		text, err := passages[len(passages)/2].Text()
		if err != nil {
			return nil, err
		}
		met := map[string]bool{}
		for _, form := range analysis.Forms(text) {
			if !met[form] {
				met[form] = true
				counts[form] += v.summary().Pages / len(pages)
			}
		}
	}
	return engine.CommonestFirst(counts), nil
}
