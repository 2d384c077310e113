// Package odf reads OpenDocument texts, spreadsheets and presentations.
// Tracked deletions, comments, and hidden text, sheets and slides stay out.
package odf

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"freshet/crawl/extract/dom"
	"freshet/crawl/extract/internal/document"
	"freshet/crawl/extract/internal/zipxml"
)

// unseen elements hold nothing that a reader of the document sees.
var unseen = dom.Set(`tracked-changes annotation note-citation ruby-text desc binary-data forms script scripts hidden-text
	page-number index-title-template content-validations`)

type reader struct {
	*zipxml.Archive
	out        document.Writer
	properties document.Properties
	styles     styles
	// isSpreadsheet makes a section of each table. Parts counts the sheets or slides so far.
	isSpreadsheet bool
	parts         int
}

// A block is a paragraph, a heading or a table's row.
type block struct {
	text string
	// level is above 0 for a heading.
	level int
	title bool
}

// Read makes a section of each heading, sheet or slide.
func Read(ctx context.Context, b *document.Builder) error {
	archive, err := zipxml.Open(ctx, b.Input.Body)
	if err != nil {
		return err
	}
	for e := range archive.OptionalRoot("META-INF/manifest.xml").Descendants() {
		if e.Name == "encryption-data" {
			return zipxml.ErrLocked
		}
	}
	r := &reader{Archive: archive, styles: styles{}}
	var margins string
	for e := range r.OptionalRoot("styles.xml").Children() {
		if e.Name != "master-styles" {
			r.readStyles(e)
		} else if strings.Contains(r.MediaType(), ".text") { // in the other kinds they hold only placeholders
			margins = r.textOf(e)
		}
	}
	for e := range r.Root("content.xml").Children() {
		if e.Name == "body" {
			r.blocks(e, r.write)
		} else {
			r.readStyles(e)
		}
	}
	if r.Err() != nil {
		return r.Err()
	}
	r.out.EndSections()
	r.out.Lines(margins)

	meta := r.Lenient().OptionalRoot("meta.xml").Fields("title", "description", "subject", "creation-date", "date", "language")
	p := r.properties
	p.Title, p.Description = meta["title"], cmp.Or(meta["description"], meta["subject"])
	p.Created, p.DefaultLang = cmp.Or(meta["creation-date"], meta["date"]), cmp.Or(meta["language"], p.DefaultLang)
	b.Describe(p)
	return cmp.Or(ctx.Err(), r.out.Finish(&b.Doc))
}

func (r *reader) write(b block) {
	if r.properties.Headline == "" && (b.title || b.level == 1 && r.out.Len() == 0) {
		r.properties.Headline = strings.TrimSpace(b.text)
	}
	if b.level > 0 {
		r.out.Heading(b.level, b.text)
	} else {
		r.out.Lines(b.text)
	}
	if r.out.Full() {
		r.Fail(document.ErrMuchText)
	}
}

func (r *reader) isHidden(e zipxml.Element) bool {
	if e.Name == "title" { // a picture's has no attributes, and the field that shows the document's is no loss
		return true
	}
	return unseen[e.Name] || e.Attr("display") == "none" && e.Name == "section" || r.styles.get(e.Attr("style-name")).hidden
}

// blocks finds the blocks inside e.
func (r *reader) blocks(e zipxml.Element, emit func(block)) {
	for child := range e.Children() {
		r.block(child, emit)
	}
}

func (r *reader) block(e zipxml.Element, emit func(block)) {
	if e.Name == "page" || e.Name == "table" && r.isSpreadsheet {
		r.parts++
	}
	switch {
	case r.isHidden(e):
	case e.Name == "p" || e.Name == "h":
		r.paragraph(e, emit)
	case e.Name == "table-row":
		r.row(e, emit)
	case e.Name == "page":
		r.slide(e)
	case e.Name == "table" && r.isSpreadsheet:
		r.out.Part("sheet", r.parts, e.Attr("name"))
		fallthrough
	default:
		r.isSpreadsheet = r.isSpreadsheet || e.Name == "spreadsheet"
		r.blocks(e, emit)
	}
}

func (r *reader) textOf(e zipxml.Element) string {
	var text strings.Builder
	r.blocks(e, func(b block) { r.Append(&text, b.text+"\n") })
	return text.String()
}

// paragraph gives a paragraph, and after it the text of its notes and frames.
func (r *reader) paragraph(e zipxml.Element, emit func(block)) {
	var text, aside strings.Builder
	b := block{title: r.styles.get(e.Attr("style-name")).title}
	if e.Name == "h" {
		b.level = count(e.Attr("outline-level"))
	}
	r.inline(&text, &aside, e)
	b.text = text.String()
	emit(b)
	if aside.Len() > 0 {
		emit(block{text: aside.String()})
	}
}

func (r *reader) inline(text, aside *strings.Builder, e zipxml.Element) {
	for node := range e.Nodes() {
		switch name := node.Name; {
		case name == "":
			r.Append(text, strings.ReplaceAll(node.Data, "\n", " "))
		case r.isHidden(node):
		case name == "s" || name == "tab":
			r.Append(text, " ")
		case name == "line-break":
			r.Append(text, "\n")
		case name == "p" || name == "h" || name == "table":
			r.block(node, func(b block) { r.Append(aside, b.text+"\n") })
		case name == "note" || name == "frame":
			r.Append(aside, r.textOf(node))
		default:
			r.inline(text, aside, node)
		}
	}
}

// row puts a row on one line. A heading in it still begins a section, since whole documents are laid out in tables.
func (r *reader) row(e zipxml.Element, emit func(block)) {
	var row strings.Builder
	for cell := range e.Children() {
		var text strings.Builder
		r.blocks(cell, func(b block) {
			if b.level > 0 || b.title {
				emit(block{text: row.String() + text.String()})
				emit(b)
				row.Reset()
				text.Reset()
			} else if strings.TrimSpace(b.text) != "" {
				r.Append(&text, strings.ReplaceAll(b.text, "\n", " ")+" ")
			}
		})
		r.Append(&row, r.repeat(text.String(), cell.Attr("number-columns-repeated")))
	}
	if row.Len() > 0 {
		emit(block{text: r.repeat(row.String()+"\n", e.Attr("number-rows-repeated"))})
	}
}

// repeat costs nothing for the million empty rows that end many a sheet, and refuses as many full ones before it makes them.
func (r *reader) repeat(text, times string) string {
	if text != "" && count(times) > document.MaxTextBytes/len(text) {
		r.Fail(document.ErrMuchText)
		return ""
	}
	return strings.Repeat(text, count(times))
}

func count(attribute string) int {
	n, _ := strconv.Atoi(attribute)
	return max(n, 1)
}

// slide writes a slide with its speaker's notes.
func (r *reader) slide(e zipxml.Element) {
	var title string
	var text strings.Builder
	for shape := range e.Children() {
		switch class := shape.Attr("class"); {
		case class == "title" && title == "":
			title = r.textOf(shape)
		case class != "page-number" && class != "date-time":
			r.block(shape, func(b block) { r.Append(&text, b.text+"\n") })
		}
	}
	if r.out.Len() == 0 {
		r.properties.Headline = title
	}
	r.out.Part("slide", r.parts, title)
	r.write(block{text: text.String()})
}
