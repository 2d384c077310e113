package ooxml

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"freshet/crawl/extract/internal/document"
	"freshet/crawl/extract/internal/zipxml"
)

// ReadWord reads a .docx file. Its headings make sections.
func ReadWord(ctx context.Context, b *document.Builder) error {
	return read(ctx, b, func(f *file, part string) {
		w := &word{file: f, parts: f.relationsOf(part), styles: map[string]wordStyle{}, notes: map[string]string{}}
		w.readStyles()
		w.readNotes("footnote")
		w.readNotes("endnote")
		w.blocks(f.Root(part), w.write)
		f.out.EndSections()
		var seen []string
		for _, margin := range slices.Clone(w.margins) {
			if text := w.textOf(f.OptionalRoot(margin)); !slices.Contains(seen, text) {
				seen = append(seen, text)
				f.lines(text)
			}
		}
	})
}

// maxMargins is how many headers and footers are read.
const maxMargins = 50

type word struct {
	*file
	parts  relations
	styles map[string]wordStyle
	// notes holds the footnotes and endnotes until the text refers to them. Those of deleted text thus stay out.
	notes map[string]string
	// margins are the parts of the headers and footers.
	margins []string
	// fields has an element for each field that is open. It is true while the field's code, and not its result, is being read.
	fields []bool
}

// wordParagraph is a paragraph or a table's row. Its aside is the text of its text boxes and notes, which follows it.
type wordParagraph struct {
	text, aside strings.Builder
	style       wordStyle
}

func (p *wordParagraph) size() int { return p.text.Len() + p.aside.Len() }

func (w *word) write(p *wordParagraph) {
	text := p.text.String()
	if w.properties.Headline == "" && (p.style.title || p.style.level == 1 && w.out.Len() == 0) {
		w.properties.Headline = strings.TrimSpace(text)
	}
	if p.style.isHeading() {
		w.out.Heading(p.style.level, text)
	} else {
		w.lines(text)
	}
	w.lines(p.aside.String())
}

// blocks finds the paragraphs and the rows inside e.
func (w *word) blocks(e zipxml.Element, emit func(*wordParagraph)) {
	for child := range e.Children() {
		switch child.Name {
		case "p":
			var p wordParagraph
			w.inline(&p, child)
			emit(&p)
		case "tr":
			w.row(child, emit)
		case "del", "moveFrom":
		case "AlternateContent":
			size := 0
			alternative(child, func() int { return size }, func(form zipxml.Element) {
				w.blocks(form, func(p *wordParagraph) { size += p.size(); emit(p) })
			})
		case "headerReference", "footerReference":
			w.noteMargin(child)
		default:
			w.blocks(child, emit)
		}
	}
}

// row puts a row on one line. A heading in it still begins a section, since whole documents are laid out in tables.
func (w *word) row(e zipxml.Element, emit func(*wordParagraph)) {
	row := &wordParagraph{}
	for child := range e.Children() {
		if child.Name == "trPr" {
			for property := range child.Children() {
				if property.Name == "del" {
					return
				}
			}
			continue
		}
		w.blocks(child, func(p *wordParagraph) {
			if p.style.isHeading() || p.style.title {
				emit(row)
				emit(p)
				row = &wordParagraph{}
				return
			}
			w.Append(&row.text, oneLine(p.text.String())+" ")
			w.Append(&row.aside, p.aside.String())
		})
	}
	emit(row)
}

func (w *word) textOf(e zipxml.Element) string {
	var text strings.Builder
	w.blocks(e, func(p *wordParagraph) { w.Append(&text, p.text.String()+"\n"+p.aside.String()) })
	return text.String()
}

// inline reads the content of a paragraph, or of a link, an insertion or the like in it.
func (w *word) inline(p *wordParagraph, e zipxml.Element) {
	hidden := p.style.hidden
	for child := range e.Children() {
		switch name := child.Name; {
		case name == "pPr":
			p.style = w.readProperties(child, wordStyle{})
			hidden = p.style.hidden
		case name == "rPr" && e.Name == "r":
			hidden = w.readProperties(child, wordStyle{hidden: hidden}).hidden
		case name == "fldChar":
			w.markField(child.Attr("fldCharType"))
		case name == "del" || name == "moveFrom" || name == "rt" || e.Name == "r" && (hidden || slices.Contains(w.fields, true)):
		case name == "t":
			w.Append(&p.text, child.Text())
		case name == "tab" || name == "ptab":
			w.Append(&p.text, " ")
		case name == "br" || name == "cr":
			w.Append(&p.text, "\n")
		case name == "noBreakHyphen":
			w.Append(&p.text, "-")
		case name == "footnoteReference" || name == "endnoteReference":
			id := strings.TrimSuffix(name, "Reference") + child.Attr("id")
			w.Append(&p.aside, w.notes[id])
			delete(w.notes, id)
		case name == "txbxContent":
			w.Append(&p.aside, w.textOf(child))
		case name == "relIds" || name == "chart":
			w.embedded(&p.aside, child, w.parts)
		case name == "AlternateContent":
			alternative(child, p.size, func(form zipxml.Element) { w.inline(p, form) })
		default:
			w.inline(p, child)
		}
	}
}

func (w *word) markField(mark string) {
	const maxNested = 100
	switch last := len(w.fields) - 1; {
	case mark == "begin" && last < maxNested:
		w.fields = append(w.fields, true)
	case mark == "separate" && last >= 0:
		w.fields[last] = false
	case mark == "end" && last >= 0:
		w.fields = w.fields[:last]
	}
}

func (w *word) noteMargin(reference zipxml.Element) {
	if part := w.parts.byID[reference.Attr("id")]; len(w.margins) < maxMargins && !slices.Contains(w.margins, part) {
		w.margins = append(w.margins, part)
	}
}

func (w *word) readNotes(kind string) {
	size := 0
	for note := range w.OptionalRoot(w.parts.byKind[kind+"s"]).Children() {
		text := w.textOf(note)
		if size += len(text); size > document.MaxTextBytes {
			w.Fail(document.ErrMuchText)
		}
		w.notes[kind+note.Attr("id")] = text
		w.limit(len(w.notes))
	}
}

// wordStyle is what matters here of a style, or of the properties of a paragraph or a run.
type wordStyle struct {
	// level is from 1 to 9 for a heading. It is 10 for text that is declared to be none, and 0 if nothing is declared.
	level         int
	title, hidden bool
	basedOn       string
}

func (s wordStyle) isHeading() bool { return 1 <= s.level && s.level <= 9 }

// readStyles goes by outline levels and by names. Word translates a style's id, but stores its name in English.
func (w *word) readStyles() {
	for e := range w.OptionalRoot(w.parts.byKind["styles"]).Descendants() {
		switch e.Name {
		case "lang":
			w.properties.DefaultLang = cmp.Or(w.properties.DefaultLang, e.Attr("val"))
		case "style":
			w.styles[e.Attr("styleId")] = w.readStyle(e)
			w.limit(len(w.styles))
		}
	}
}

func (w *word) readStyle(e zipxml.Element) (s wordStyle) {
	for child := range e.Children() {
		switch value := child.Attr("val"); child.Name {
		case "name":
			if number, ok := strings.CutPrefix(strings.ToLower(value), "heading "); ok {
				s.level, _ = strconv.Atoi(number)
			}
			s.title = strings.EqualFold(value, "title")
		case "basedOn":
			s.basedOn = value
		case "pPr", "rPr":
			s = w.readProperties(child, s)
		}
	}
	return s
}

// readProperties applies a pPr or an rPr to a style.
func (w *word) readProperties(e zipxml.Element, s wordStyle) wordStyle {
	for child := range e.Children() {
		switch value := child.Attr("val"); child.Name {
		case "pStyle":
			s = w.style(value)
		case "rStyle":
			s.hidden = s.hidden || w.style(value).hidden
		case "outlineLvl":
			level, _ := strconv.Atoi(value)
			s.level = level + 1
		case "vanish":
			s.hidden = value == "" || isOn(value)
		case "sectPr":
			for reference := range child.Children() {
				w.noteMargin(reference)
			}
		}
	}
	return s
}

// style returns a style with what it inherits.
func (w *word) style(id string) wordStyle {
	const maxAncestors = 20
	s := w.styles[id]
	for i, parent := 0, s.basedOn; parent != "" && i < maxAncestors; i, parent = i+1, w.styles[parent].basedOn {
		s.level, s.hidden = cmp.Or(s.level, w.styles[parent].level), s.hidden || w.styles[parent].hidden
	}
	return s
}
