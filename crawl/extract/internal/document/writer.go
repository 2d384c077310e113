package document

import (
	"strconv"
	"strings"
	"unicode"

	"freshet/crawl/extract/dom"
	"freshet/internal/i18n"
	"freshet/internal/page"
)

const (
	maxHeadings, maxHeading = 1000, 300
	maxSlug                 = 200
)

// ErrMuchText is for a document whose text would pass MaxTextBytes.
var ErrMuchText = i18n.NewError("read.text_limit", "limit", MaxTextBytes>>20)

// Writer puts a document's text together line by line, with its sections. Past MaxTextBytes it takes no more, and Finish fails.
type Writer struct {
	text     strings.Builder
	outline  page.Outline
	headings []string
	// open holds the sections that go on, the outermost first.
	open  []openSection
	slugs map[string]int
	full  bool
}

type openSection struct{ index, level int }

// Full reports that the limit has been passed, so that reading on is of no use.
func (w *Writer) Full() bool { return w.full }

// Len returns the number of bytes written.
func (w *Writer) Len() int { return w.text.Len() }

// Lines adds a block of text.
func (w *Writer) Lines(text string) { w.write(TidyLines(text)) }

func (w *Writer) write(tidy string) page.Span {
	if w.full = w.full || w.Len()+len(tidy) >= MaxTextBytes; w.full || tidy == "" {
		return page.Span{Start: w.Len(), End: w.Len()}
	}
	if w.Len() > 0 {
		w.text.WriteByte('\n')
	}
	w.text.WriteString(tidy)
	return page.Span{Start: w.Len() - len(tidy), End: w.Len()}
}

// Code adds a preformatted block.
func (w *Writer) Code(text string) {
	if span := w.write(TidyLines(text)); span.End > span.Start && len(w.outline.Code) < page.MaxCodeSpans {
		w.outline.Code = append(w.outline.Code, span)
	}
}

// Heading begins a section of a level from 1 up. Its anchor is made of its words, as on GitHub.
func (w *Writer) Heading(level int, title string) {
	if title = dom.Tidy(title, 3*len(title)); title != "" {
		w.begin(level, w.slug(title), title)
	}
}

// Part begins a numbered sheet, slide or page, with an anchor such as slide=3. Its title may be empty.
func (w *Writer) Part(kind string, number int, title string) {
	w.begin(0, kind+"="+strconv.Itoa(number), dom.Tidy(title, 3*len(title)))
}

func (w *Writer) begin(level int, anchor, title string) {
	if len(w.outline.Sections) == page.MaxSections {
		w.write(title)
		return
	}
	w.end(level)
	span := w.write(title)
	if title == "" && w.Len() > 0 { // its text will follow a newline
		span = page.Span{Start: w.Len() + 1, End: w.Len() + 1}
	}
	if title != "" && len(w.headings) < maxHeadings {
		w.headings = append(w.headings, dom.Tidy(title, maxHeading))
	}
	w.open = append(w.open, openSection{len(w.outline.Sections), level})
	w.outline.Sections = append(w.outline.Sections, page.Section{Anchor: anchor, Start: span.Start, TitleEnd: span.End})
}

// EndSections makes what follows a part of no section.
func (w *Writer) EndSections() { w.end(0) }

// end closes the sections of a level and below. One with neither a title nor text is dropped.
func (w *Writer) end(level int) {
	for ; len(w.open) > 0 && w.open[len(w.open)-1].level >= level; w.open = w.open[:len(w.open)-1] {
		i := w.open[len(w.open)-1].index
		if s := &w.outline.Sections[i]; s.Start < w.Len() {
			s.End = w.Len()
		} else {
			w.outline.Sections = w.outline.Sections[:i]
		}
	}
}

func (w *Writer) slug(title string) string {
	slug := strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.In(r, unicode.L, unicode.N, unicode.M):
			return unicode.ToLower(r)
		}
		return -1
	}, dom.Tidy(title, maxSlug))
	if w.slugs == nil {
		w.slugs = map[string]int{}
	}
	if w.slugs[slug]++; w.slugs[slug] > 1 {
		return slug + "-" + strconv.Itoa(w.slugs[slug]-1)
	}
	return slug
}

// Finish gives a document what has been written.
func (w *Writer) Finish(doc *Document) error {
	if w.full {
		return ErrMuchText
	}
	w.EndSections()
	doc.Text, doc.Outline, doc.Headings = w.text.String(), w.outline, w.headings
	return nil
}
