package index

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/meaning"
	"freshet/index/score"
)

// The head of the results is the best pages by words and the nearest by meaning, ranked by the sum of both scores. The other matches
// follow in their own order. The head depends on no limit or offset, so that paging neither repeats nor skips a hit.
// docs/meaning.md says how these numbers were chosen.
const (
	headByWords, headByMeaning = 30, 20
	// meaningFloor is the least similarity at which a page is listed for its meaning alone.
	meaningFloor = 0.3
	// Such a page must also be this many times nearer to the query than nonsense is.
	nonsenseMargin = 1.2
	// The engine is asked about this many of the nearest pages. More of them fail where the query has conditions.
	askedPlain, askedWithConditions = 60, 1000
)

// findAndBlend is find, with meaning blended in if the version has a model and the query has plain words.
func (f *finder) findAndBlend(ctx context.Context, result *Result) error {
	var vector []float32
	var text string
	if f.index.meaning != nil {
		text = f.meaningText()
		vector = f.index.meaning.vectorOf(ctx, text)
	}
	if vector == nil {
		return f.find(ctx, result)
	}
	asked := f.r
	f.r.Offset, f.r.Limit, f.r.Spread = 0, max(asked.Offset+asked.Limit, headByWords), false
	if err := f.find(ctx, result); err != nil {
		return err
	}
	head, tail := slices.Clip(f.top[:min(len(f.top), headByWords)]), f.top[min(len(f.top), headByWords):]
	search := f.meaningSearch(vector, head)
	search.Floor = max(search.Floor, nonsenseMargin*f.index.meaning.nonsenseLevel(ctx, text, vector))
	nearest, byURL := f.index.meaning.compare(ctx, search)
	added, err := f.nearPages(ctx, nearest, byURL, head)
	if err != nil {
		return err
	}
	for _, c := range added {
		if tail = slices.DeleteFunc(tail, func(later candidate) bool { return later.Group == c.Group }); c.tier == meaningMatch {
			result.MeaningTotal++
		}
	}
	head = blend(head, added, byURL, text)
	lowerBelow(tail, head)
	f.top = append(spread(head, asked.Spread), tail...)
	return nil
}

// identifier is a part of a name in code, or a number that names something. A model hardly tells one from the next.
var identifier = regexp.MustCompile(`\w_|_\w|\d{3}`)

// meaningWeight returns what a similarity of 1 adds, as a multiple of the best score by words.
// A sentence describes what it wants, but a word or two mostly name it, and then the words are the better guide.
func meaningWeight(text string) float32 {
	const sentence = 7 // words, among which an identifier is a detail
	words := len(strings.Fields(text))
	if words == 1 { // Chinese and Japanese have no spaces
		words = max(1, len(analysis.Forms(text))/2)
	}
	switch {
	case words == 1 || words < sentence && identifier.MatchString(text):
		return 0.5
	case words == 2:
		return 1
	}
	return 3
}

// blend ranks the best pages by words, and some more, by both scores.
func blend(byWords, added []candidate, byURL map[string]meaning.Match, text string) []candidate {
	all, weight, scale := slices.Concat(byWords, added), meaningWeight(text), float32(0)
	for _, c := range all {
		scale = max(scale, c.Score)
	}
	var ranked []candidate
	var held []int
	for i := range all {
		c := &all[i]
		near, known := byURL[c.URL]
		if c.discount = 1; known {
			c.near, c.byMeaning = &near, weight*cmp.Or(scale, 1)*near.Similarity*score.Boost(c.Record)
			c.Score += c.byMeaning
		}
		if !known || i == 0 && len(byWords) > 0 && c.tier == closeMatch && c.hasName(text) {
			held = append(held, i)
		} else {
			ranked = append(ranked, *c)
		}
	}
	slices.SortStableFunc(ranked, func(a, b candidate) int { return cmp.Compare(b.Score, a.Score) })
	return keepInPlace(ranked, all, held)
}

// hasName reports whether a text is the name of the page or of one of its sections.
func (c *candidate) hasName(text string) bool {
	key := analysis.Key(text)
	return c.named || analysis.Key(c.Title) == key || analysis.Key(analysis.TitleParts(c.Title)[0]) == key
}

// keepInPlace inserts those of some candidates that are held, each no later than it stood. It raises their scores to match.
func keepInPlace(ranked, before []candidate, held []int) []candidate {
	for _, place := range held {
		ranked = slices.Insert(ranked, min(place, len(ranked)), before[place])
	}
	for i := len(ranked) - 2; i >= 0; i-- {
		if c, next := &ranked[i], ranked[i+1].Score; c.Score < next {
			c.byPlace, c.Score = next-c.Score, next
		}
	}
	return ranked
}

// lowerBelow scales the scores of the later candidates, if need be, so that sorting by score keeps them behind the others.
func lowerBelow(later, before []candidate) {
	if len(later) == 0 || later[0].Score == 0 {
		return
	}
	factor := min(1, before[len(before)-1].Score/(later[0].Score*later[0].discount))
	for i := range later {
		later[i].discount *= factor
	}
}

func spread(candidates []candidate, wanted bool) []candidate {
	s := spreader{done: !wanted}
	for _, c := range candidates {
		s.add(c.Match)
	}
	return s.arrange(candidates)
}
