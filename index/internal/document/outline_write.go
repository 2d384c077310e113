package document

import (
	"math"
	"slices"
	"sort"
	"strings"

	"freshet/index/analysis"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// nameCounts says, by the kind of a section, how surely its name is one of the page's; see Analyzer.Names.
var nameCounts = [...]int{Heading: 2, Member: 2, Term: 3, Primary: 6}

// outliner makes the Outline of one page after another, and collects what the page's sections are called.
type outliner struct {
	Outline
	// first is the position of the text's first word, and offsets holds where each of its words begins.
	first   int
	offsets []int32
	// open holds the parts of the sections that have not ended, the outermost first.
	open []Part

	// names holds the sections' terms of the field Names, with their counts.
	names map[string]int
	// terms lists the names of the terms, and fullNames those that the text does not spell out.
	terms, fullNames []string
}

func (o *outliner) reset(first int) {
	o.parts, o.code, o.sections, o.first, o.offsets = o.parts[:0], o.code[:0], o.sections[:0], first, o.offsets[:0]
	o.open, o.terms, o.fullNames = o.open[:0], o.terms[:0], o.fullNames[:0]
	if clear(o.names); o.names == nil {
		o.names = map[string]int{}
	}
}

// positionAt returns the position of the first word that begins at an offset of the text or later.
func (o *outliner) positionAt(offset int) int32 {
	i, _ := slices.BinarySearch(o.offsets, int32(offset))
	return int32(o.first + i)
}

// write needs the offsets of all the text's words.
func (o *outliner) write(c *page.Content) {
	outline := c.Outline
	if outline.Check(c.Text) != nil {
		outline = page.Outline{}
	}
	for _, span := range outline.Code {
		o.code = little.AppendUint32(little.AppendUint32(o.code, uint32(o.positionAt(span.Start))), uint32(o.positionAt(span.End)))
	}
	sections := outline.Sections
	if len(sections) > 0 && isPageHeading(c) {
		sections = sections[1:]
	}
	end, ofPage := o.positionAt(len(c.Text)), nameOf(c.Title, "", false)
	o.sections = Section{Section: page.Section{End: len(c.Text)}, Position: o.first}.append(o.sections)
	o.begin(titled(Part{SectionEnd: end}, o.first-Gap, ofPage))
	for _, s := range sections {
		o.add(c, s, ofPage)
	}
	o.closeUpTo(end)
	o.parts = Part{Start: end}.append(o.parts)
}

// isPageHeading reports whether the first section is the page itself: its heading says what the title says, or has all the text under it.
func isPageHeading(c *page.Content) bool {
	const maxLeadIn = 300 // bytes, such as the path to the page
	s := c.Sections[0]
	if s.Term || s.Start == s.TitleEnd || s.Start > maxLeadIn {
		return false
	}
	heading := analysis.Key(c.Text[s.Start:s.TitleEnd])
	return s.End == len(c.Text) && (s.Start == 0 || len(c.Sections) > 1) || strings.Contains(" "+analysis.Key(c.Title)+" ", " "+heading+" ")
}

func (o *outliner) add(c *page.Content, s page.Section, ofPage sectionName) {
	part := Part{Start: o.positionAt(s.Start), Section: uint32(len(o.sections)), Kind: Heading}
	o.closeUpTo(part.Start)
	outer := o.open[len(o.open)-1]
	part.SectionEnd = min(o.positionAt(s.End), outer.SectionEnd)

	id := weburl.AnchorID(s.Anchor)
	name := nameOf(analysis.Clip(c.Text[s.Start:s.TitleEnd], maxNameBytes), id, s.Term)
	full := name.fullName(id, ofPage)
	switch {
	case !s.Term:
	case name.qualifier != "" || outer.Kind >= Member:
		part.Kind = Member
	case id == name.name:
		part.Kind = Primary
	default:
		part.Kind = Term
	}
	if s.Term {
		o.terms = append(o.terms, name.qualifier+name.name)
	}
	o.addName(name.name, nameCounts[part.Kind])
	if name.qualifier != "" {
		o.addName(name.qualifier+name.name, nameCounts[Term])
	}
	if full != "" {
		o.fullNames = append(o.fullNames, full)
	}
	for ; strings.Contains(full, "."); _, full, _ = strings.Cut(full, ".") {
		o.addName(full, nameCounts[Term])
	}

	body := o.positionAt(s.TitleEnd)
	o.sections = Section{s, int(body), c.NoSnippet || overlaps(c.Unquotable, s.Start, s.TitleEnd)}.append(o.sections)
	o.begin(titled(part, int(body-part.Start), name))
}

func (o *outliner) addName(name string, count int) {
	if key := analysis.Key(name); key != "" && len(key) <= maxNameBytes {
		o.names[key] = max(o.names[key], count)
	}
}

func (o *outliner) begin(p Part) { o.parts, o.open = p.append(o.parts), append(o.open, p) }

// closeUpTo ends the sections that end by a position. What lies between such an end and the position is a part of the section around.
func (o *outliner) closeUpTo(position int32) {
	for n := len(o.open); n > 1 && o.open[n-1].SectionEnd <= position; n-- {
		end, outer := o.open[n-1].SectionEnd, o.open[n-2]
		if o.open = o.open[:n-1]; end < min(position, outer.SectionEnd) {
			o.parts = Part{Start: end, SectionEnd: outer.SectionEnd, Section: outer.Section}.append(o.parts)
		}
	}
}

// titled gives a part a title of so many words, with a name in it.
func titled(p Part, words int, n sectionName) Part {
	p.TitleEnd = uint8(min(words, math.MaxUint8))
	before, forms := countWords(n.before), analysis.Forms(n.name)
	if before+len(forms) > int(p.TitleEnd) {
		return p
	}
	p.Qualifier, p.Name, p.NameEnd = uint8(before-countWords(n.qualifier)), uint8(before), uint8(before+len(forms))
	p.Written, p.Lowered = WrittenHashes(n.name[strings.LastIndexByte(n.name, ' ')+1:])
	for _, form := range forms {
		p.Forms += ShortHash(form)
	}
	return p
}

func countWords(text string) (n int) {
	for token := range analysis.Tokens(text) {
		n = token.Position + 1
	}
	return n
}

func overlaps(spans []page.Span, start, end int) bool {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].End > start })
	return i < len(spans) && spans[i].Start < end
}
