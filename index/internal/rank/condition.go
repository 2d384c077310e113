package rank

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/part"
	"freshet/index/query"
	"freshet/internal/weburl"
)

// condition is the pages of one shelf that a node matches: all of sure, and those others of
// maybe that pass verify. Only phrases leave pages in doubt. The sets are shared and never changed.
type condition struct {
	sure, maybe *bitset.BitSet
	verify      func(doc uint32) bool
}

func certain(set *bitset.BitSet) condition { return condition{sure: set, maybe: set} }

func (c condition) holds(doc uint32) bool {
	return c.sure.Test(uint(doc)) || c.maybe.Test(uint(doc)) && c.verify(doc)
}

func (c condition) not() condition {
	if c.verify == nil {
		return certain(c.sure.Complement())
	}
	return condition{c.maybe.Complement(), c.sure.Complement(), func(doc uint32) bool { return !c.holds(doc) }}
}

func (p *Plan) allOf(conditions ...condition) condition {
	return p.combine(conditions, (*bitset.BitSet).InPlaceIntersection, func(doc uint32) bool {
		return !slices.ContainsFunc(conditions, func(c condition) bool { return !c.holds(doc) })
	})
}

func (p *Plan) anyOf(conditions ...condition) condition {
	return p.combine(conditions, (*bitset.BitSet).InPlaceUnion, func(doc uint32) bool {
		return slices.ContainsFunc(conditions, func(c condition) bool { return c.holds(doc) })
	})
}

func (p *Plan) combine(conditions []condition, merge func(into, other *bitset.BitSet), verify func(uint32) bool) condition {
	if len(conditions) == 1 {
		return conditions[0]
	}
	result := certain(p.sets.copyOf(conditions[0].sure))
	for _, c := range conditions[1:] {
		merge(result.sure, c.sure)
	}
	if slices.ContainsFunc(conditions, func(c condition) bool { return c.verify != nil }) {
		result.maybe, result.verify = p.sets.copyOf(conditions[0].maybe), verify
		for _, c := range conditions[1:] {
			merge(result.maybe, c.maybe)
		}
	}
	return result
}

// conditions returns the condition of each clause on shelf s.
func (p *Plan) conditions(ctx context.Context, s int, all query.All) ([]condition, error) {
	conditions := make([]condition, len(all))
	for i, clause := range all {
		c, err := p.condition(ctx, s, clause.Node)
		if err != nil {
			return nil, err
		}
		if clause.Need == query.Excluded {
			c = c.not()
		}
		conditions[i] = c
	}
	return conditions, ctx.Err()
}

func (p *Plan) condition(ctx context.Context, s int, node query.Node) (condition, error) {
	if err := ctx.Err(); err != nil {
		return condition{}, err
	}
	switch n := node.(type) {
	case query.Word:
		return p.word(ctx, s, n)
	case query.Phrase:
		return p.phrase(ctx, s, n)
	case query.Filter:
		p.filtered = true
		set, err := filter(p.shelves[s].Part, n)
		return certain(set), err
	case query.All:
		conditions, err := p.conditions(ctx, s, n)
		if err != nil {
			return condition{}, err
		}
		return p.allOf(conditions...), nil
	}
	conditions, err := p.each(ctx, s, node.(query.Any))
	if err != nil {
		return condition{}, err
	}
	return p.anyOf(conditions...), nil
}

func (p *Plan) each(ctx context.Context, s int, nodes []query.Node) ([]condition, error) {
	all := make(query.All, len(nodes))
	for i, node := range nodes {
		all[i].Node = node
	}
	return p.conditions(ctx, s, all)
}

func (p *Plan) word(ctx context.Context, s int, w query.Word) (condition, error) {
	t, err := p.lookUp(ctx, w)
	if err != nil {
		return condition{}, err
	}
	if w.InTitle {
		set, err := p.shelves[s].InTitle(t.postings[s].Variants)
		return certain(set), err
	}
	return certain(t.postings[s].All.Set(func() *bitset.BitSet { return p.sets.empty(len(p.shelves[s].Docs)) })), nil
}

func (p *Plan) phrase(ctx context.Context, s int, phrase query.Phrase) (condition, error) {
	var row []placed
	var words []condition
	for _, w := range phrase.Words {
		c, err := p.word(ctx, s, w)
		if err != nil {
			return condition{}, err
		}
		row, words = append(row, placed{p.terms[keyOf(w)], int32(w.Position)}), append(words, c)
	}
	// Counting, ranking and the partial matches ask about the same pages.
	shelf := &p.shelves[s]
	read, found := p.sets.empty(len(shelf.Docs)), p.sets.empty(len(shelf.Docs))
	return condition{p.sets.empty(len(shelf.Docs)), p.allOf(words...).sure, func(doc uint32) bool {
		if !read.Test(uint(doc)) {
			read.Set(uint(doc))
			found.SetTo(uint(doc), occurs(row, Ref{int32(s), doc}, phraseEnd(phrase, &shelf.Docs[doc])))
		}
		return found.Test(uint(doc))
	}}, nil
}

// phraseEnd returns the position in a page before which a phrase must start.
func phraseEnd(phrase query.Phrase, doc *part.Doc) int32 {
	if phrase.InTitle {
		return int32(doc.Lengths[part.Title])
	}
	return anywhere
}

// anywhere is the end that lets occurs look at a whole page.
const anywhere = math.MaxInt32

// occurs reports whether words stand in a page as they do in the query, starting before end.
func occurs(row []placed, ref Ref, end int32) bool {
	for _, word := range row {
		word.turn(ref)
	}
	var room [8]track
	tracks := room[:0]
	for _, word := range row {
		tracks = append(tracks, track{word.positionsIn(ref), word.position - row[0].position})
	}
	return inStep(tracks, end)
}

// track is a word's positions in a page, and how far it stands from the first word of its phrase.
type track struct {
	positions []int32
	offset    int32
}

// inStep reports whether some start before end has each word at its offset. It uses up the tracks.
func inStep(row []track, end int32) bool {
	// Each word in turn either agrees with start or pushes it on.
	for start, agreed, i := int32(0), 0, 0; start < end; i++ {
		if i == len(row) {
			i = 0
		}
		offset, positions := row[i].offset, row[i].positions
		for len(positions) > 0 && positions[0] < start+offset {
			positions = positions[1:]
		}
		if row[i].positions = positions; len(positions) == 0 {
			return false
		}
		if positions[0] > start+offset {
			start, agreed = positions[0]-offset, 0
		}
		if agreed++; agreed == len(row) {
			return start < end
		}
	}
	return false
}

func filter(p *part.Part, f query.Filter) (*bitset.BitSet, error) {
	set := p.NewSet()
	where := func(start, end int, passes func(i int) bool) {
		for i := start; i < end; i++ {
			if passes(i) {
				set.Set(uint(i))
			}
		}
	}
	switch f.Operator {
	case query.Link:
		return set, p.Visit(part.Links, f.Value+f.Path, func(doc uint32, _ int) { set.Set(uint(doc)) })
	case query.Site:
		for _, site := range p.Sites {
			if f.CoversHost(site.Host) {
				where(site.Start, site.End, func(i int) bool { return f.Path == "" || underPath(p.Docs[i].URL, &f) })
			}
		}
	case query.InURL:
		urls := p.Readable()
		where(0, len(urls), func(i int) bool { return strings.Contains(urls[i], f.Value) })
	default:
		where(0, len(p.Docs), func(i int) bool { return passes(&p.Docs[i], &f) })
	}
	return set, nil
}

func underPath(url string, f *query.Filter) bool {
	_, path := query.SplitAddress(url)
	return weburl.Under(path, f.Path)
}

func passes(doc *part.Doc, f *query.Filter) bool {
	switch f.Operator {
	case query.Lang:
		return doc.Lang == f.Value
	case query.FileType:
		return string(doc.Type) == f.Value
	}
	return !doc.Published.IsZero() && doc.Published.Before(f.Time) == (f.Operator == query.Before)
}
