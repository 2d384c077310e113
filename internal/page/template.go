package page

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
)

// Template is the blocks of text that stand on most of a site's pages, as sorted hashes. A block is a line of a page's text.
type Template []uint64

const (
	// A shorter run of blocks inside a page is a label, such as "Returns:", that belongs to the text around it.
	minTemplateRun = 60
	// A page with less text of its own than this, headings aside, would be left with nothing to say.
	minOwnText = 20
	// A page that shares more than this, and nine tenths of its text, is a near copy of the others.
	nearCopyBytes = 1500
	// A heading of fewer characters would be found inside other words.
	minSubject = 5
)

// block is a line of a text.
type block struct {
	Span
	// key covers the line and how often the page has it. So the contact page, which has the address a second time, keeps it.
	key uint64
}

func blocksOf(text string) []block {
	var blocks []block
	times, start := map[uint64]uint64{}, 0
	for line := range strings.SplitSeq(text, "\n") {
		key := xxhash.Sum64String(line)
		blocks = append(blocks, block{Span{start, start + len(line)}, key})
		times[key]++
		start += len(line) + 1
	}
	for i := range blocks {
		blocks[i].key += times[blocks[i].key]
	}
	return blocks
}

// templateGroup tells apart the pages that may have templates of their own: those of each language, and posts from other pages.
// It also keeps the listings that quote a post from taking its first paragraph. A key in a Template is XORed with its group, or with 0.
func (c Content) templateGroup() uint64 {
	if c.Published.IsZero() {
		return xxhash.Sum64String(c.Lang)
	}
	return xxhash.Sum64String(c.Lang + " dated")
}

func (c Content) mayHaveTemplate() bool { return c.Type == HTML && !c.Selected }

func (t Template) has(key uint64) bool {
	_, found := slices.BinarySearch(t, key)
	return found
}

// Strip returns a page's content without the template, or unchanged if the page has too little else.
func (t Template) Strip(c Content) Content {
	if len(t) == 0 || !c.mayHaveTemplate() {
		return c
	}
	blocks, group := blocksOf(c.Text), c.templateGroup()
	listed := func(b block) bool { return t.has(b.key) || t.has(b.key^group) }
	subject := c.subject(blocks, listed)
	shared := func(b block) bool {
		line := c.Text[b.Start:b.End]
		return listed(b) && !overlapsAny(c.Code, b.Span) && line != c.Title && (subject == "" || !strings.Contains(strings.ToLower(line), subject))
	}
	var cuts []Span
	for run := range runs(blocks, shared) {
		if run.Start > 0 && run.End < len(c.Text) && run.End-run.Start < minTemplateRun {
			continue
		}
		cuts = append(cuts, run)
	}
	if cuts = c.spareTitles(cuts); len(cuts) == 0 {
		return c
	}
	stripped := c.without(cuts)
	own, cut := len(stripped.Text), len(c.Text)-len(stripped.Text)
	for _, s := range stripped.Sections {
		own -= s.TitleEnd - s.Start
	}
	if own < minOwnText || cut > nearCopyBytes && cut > 9*len(stripped.Text) {
		return c
	}
	return stripped
}

// subject returns the page's first heading in lower case, unless that is short or is the template's. A block that
// names it belongs to this page: the page "Shipping" keeps the terms of shipping that every product repeats.
func (c Content) subject(blocks []block, inTemplate func(block) bool) string {
	if len(c.Headings) == 0 || utf8.RuneCountInString(c.Headings[0]) < minSubject {
		return ""
	}
	if slices.ContainsFunc(blocks, func(b block) bool { return c.Text[b.Start:b.End] == c.Headings[0] && inTemplate(b) }) {
		return ""
	}
	return strings.ToLower(c.Headings[0])
}

// runs yields the spans of neighbouring blocks that match, each with the newline that ends it.
func runs(blocks []block, match func(block) bool) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for i := 0; i < len(blocks); i++ {
			first := i
			for i < len(blocks) && match(blocks[i]) {
				i++
			}
			if i > first && !yield(Span{blocks[first].Start, blocks[i-1].End + 1}) {
				return
			}
		}
	}
}

// firstAfter returns the index of the first of some ordered spans that ends after an offset.
func firstAfter(spans []Span, offset int) int {
	i, _ := slices.BinarySearchFunc(spans, offset+1, func(s Span, end int) int { return s.End - end })
	return i
}

func overlapsAny(spans []Span, s Span) bool {
	i := firstAfter(spans, s.Start)
	return i < len(spans) && spans[i].Start < s.End
}

// spareTitles takes out of the cuts the titles of the sections that have text of their own, such as "Description".
func (c Content) spareTitles(cuts []Span) (rest []Span) {
	sections := c.Sections
	for _, cut := range cuts {
		for ; len(sections) > 0 && sections[0].Start < cut.End; sections = sections[1:] {
			if s := sections[0]; s.TitleEnd > cut.Start && (s.End > cut.End || s.Start < cut.Start) {
				lineStart := strings.LastIndexByte(c.Text[:s.Start], '\n') + 1
				if lineStart > cut.Start {
					rest = append(rest, Span{cut.Start, lineStart})
				}
				restOfLine, _, _ := strings.Cut(c.Text[s.TitleEnd:], "\n")
				cut.Start = s.TitleEnd + len(restOfLine) + 1
			}
		}
		if cut.Start < cut.End {
			rest = append(rest, cut)
		}
	}
	return rest
}

// without takes whole lines out of the text, and moves all that points into it.
func (c Content) without(cuts []Span) Content {
	var text strings.Builder
	cutBefore, from := make([]int, len(cuts)+1), 0
	for i, cut := range cuts {
		text.WriteString(c.Text[from:cut.Start])
		from, cutBefore[i+1] = min(cut.End, len(c.Text)), cutBefore[i]+cut.End-cut.Start
	}
	text.WriteString(c.Text[from:])
	old := c
	c.Text, c.Sections = strings.TrimSuffix(text.String(), "\n"), nil
	move := func(offset int) int {
		i := firstAfter(cuts, offset)
		if i < len(cuts) {
			offset = min(offset, cuts[i].Start)
		}
		return min(offset-cutBefore[i], len(c.Text))
	}
	moveAll := func(spans []Span) (moved []Span) {
		for _, s := range spans {
			if s = (Span{move(s.Start), move(s.End)}); s.Start < s.End {
				moved = append(moved, s)
			}
		}
		return moved
	}
	c.Code, c.Unquotable = moveAll(old.Code), moveAll(old.Unquotable)
	gone := map[string]bool{}
	for _, s := range old.Sections {
		if overlapsAny(cuts, Span{s.Start, s.TitleEnd}) {
			gone[strings.ReplaceAll(old.Text[s.Start:s.TitleEnd], "\n", " ")] = true
			continue
		}
		s.Start, s.TitleEnd, s.End = move(s.Start), move(s.TitleEnd), move(s.End)
		c.Sections = append(c.Sections, s)
	}
	c.Headings = slices.DeleteFunc(slices.Clone(c.Headings), func(h string) bool { return gone[h] })
	return c
}
