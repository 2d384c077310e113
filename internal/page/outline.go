package page

import (
	"encoding/binary"
	"errors"
	"unicode/utf8"
)

// The limits of a page's outline. The text after the last section or run of code is kept, as part of what encloses it.
const (
	MaxSections    = 5000
	MaxCodeSpans   = 5000
	MaxAnchorBytes = 500
)

// Outline is the structure of a page's text.
type Outline struct {
	// Sections are in order of Start, and one may lie inside another.
	Sections []Section `json:"sections,omitempty"`
	// Code lists, in order, the preformatted parts.
	Code []Span `json:"code,omitempty"`
	// Linked is the percentage of the text that lies in links to other pages. It is high in an index or a table of contents.
	Linked int `json:"linked,omitempty"`
}

// Section is a part of a page's text: the bytes from Start up to End, of which those up to TitleEnd are its title.
type Section struct {
	// Anchor is the fragment that leads to it, not yet escaped. A heading may have none.
	Anchor   string `json:"anchor,omitempty"`
	Start    int    `json:"start"`
	TitleEnd int    `json:"title_end"`
	End      int    `json:"end"`
	// Term marks the definition of a term, such as a function, a setting or an entry of a glossary.
	Term bool `json:"term,omitempty"`
}

// Check refuses an outline that does not fit a text or passes the limits.
func (o Outline) Check(text string) error {
	splits := func(i int) bool { return i < len(text) && !utf8.RuneStart(text[i]) }
	end := 0
	for i, s := range o.Sections {
		if s.Start < end || s.TitleEnd < s.Start || s.End < s.TitleEnd || s.End > len(text) ||
			splits(s.Start) || splits(s.TitleEnd) || splits(s.End) || len(s.Anchor) > MaxAnchorBytes || i == MaxSections {
			return errors.New(`"sections" does not fit "text"`)
		}
		end = s.TitleEnd
	}
	if len(o.Code) > MaxCodeSpans || !Fit(o.Code, text) {
		return errors.New(`"code" does not fit "text"`)
	}
	if o.Linked < 0 || o.Linked > 100 {
		return errors.New(`"linked" is no percentage`)
	}
	return nil
}

// Fit reports whether spans lie in a text, in order and without overlaps.
func Fit(spans []Span, text string) bool {
	end := 0
	for _, span := range spans {
		if span.Start < end || span.End < span.Start || span.End > len(text) {
			return false
		}
		end = span.End
	}
	return true
}

// AppendOutline appends an outline as varints, and its anchors behind their lengths.
// A manual has ten sections for each page, and JSON would spend a tenth of a build on them.
func AppendOutline(b []byte, o Outline) []byte {
	put := func(numbers ...int) {
		for _, n := range numbers {
			b = binary.AppendVarint(b, int64(n))
		}
	}
	put(o.Linked, len(o.Sections), len(o.Code))
	last := 0
	for _, s := range o.Sections {
		term := 0
		if s.Term {
			term = 1
		}
		put(s.Start-last, s.TitleEnd-s.Start, s.End-s.TitleEnd, term, len(s.Anchor))
		b, last = append(b, s.Anchor...), s.Start
	}
	for _, span := range o.Code {
		put(span.Start-last, span.End-span.Start)
		last = span.Start
	}
	return b
}

// ReadOutline reads what AppendOutline wrote. The anchors are slices of stored.
func ReadOutline(stored string) (o Outline, err error) {
	number := func() int {
		n, size := binary.Varint([]byte(stored[:min(len(stored), binary.MaxVarintLen64)]))
		if size <= 0 {
			err = errors.New("its outline is cut short")
		}
		stored = stored[max(size, 0):]
		return int(n)
	}
	o.Linked = number()
	sections, spans, last := number(), number(), 0
	for i := 0; i < sections && err == nil; i++ {
		s := Section{Start: last + number()}
		s.TitleEnd = s.Start + number()
		s.End, s.Term = s.TitleEnd+number(), number() == 1
		size := number()
		size = min(max(size, 0), len(stored))
		s.Anchor, stored = stored[:size], stored[size:]
		o.Sections, last = append(o.Sections, s), s.Start
	}
	for i := 0; i < spans && err == nil; i++ {
		last += number()
		o.Code = append(o.Code, Span{last, last + number()})
	}
	return o, err
}
