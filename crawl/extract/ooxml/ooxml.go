// Package ooxml reads the files of Word, Excel and PowerPoint since 2007: Office Open XML.
// Tracked deletions, comments, and hidden text, sheets and slides stay out.
package ooxml

import (
	"cmp"
	"context"
	"path"
	"strings"

	"freshet/crawl/extract/internal/document"
	"freshet/crawl/extract/internal/zipxml"
)

// maxRecords bounds each table that is read before the text, such as that of the styles.
const maxRecords = 200_000

// file is what the three formats share.
type file struct {
	*zipxml.Archive
	out        document.Writer
	properties document.Properties
}

// read opens a file, and has readMain write the text of its main part.
func read(ctx context.Context, b *document.Builder, readMain func(f *file, part string)) error {
	archive, err := zipxml.Open(ctx, b.Input.Body)
	if err != nil {
		return err
	}
	f := &file{Archive: archive}
	parts := f.relationsOf("")
	if readMain(f, parts.byKind["officeDocument"]); f.Err() != nil {
		return f.Err()
	}
	core := f.Lenient().OptionalRoot(parts.byKind["core-properties"]).Fields("title", "description", "subject", "created", "modified", "language")
	p := f.properties
	p.Title, p.Description = core["title"], cmp.Or(core["description"], core["subject"])
	p.Created, p.DefaultLang = cmp.Or(core["created"], core["modified"]), cmp.Or(core["language"], p.DefaultLang)
	b.Describe(p)
	return cmp.Or(ctx.Err(), f.out.Finish(&b.Doc))
}

// relations are the parts that one part refers to. A kind is the last word of a relationship's type.
type relations struct{ byID, byKind map[string]string }

func (f *file) relationsOf(part string) relations {
	r := relations{map[string]string{}, map[string]string{}}
	folder, name := path.Split(part)
	for e := range f.OptionalRoot(folder + "_rels/" + name + ".rels").Children() {
		if e.Attr("TargetMode") != "External" {
			target := zipxml.Resolve(part, e.Attr("Target"))
			r.byID[e.Attr("Id")], r.byKind[path.Base(e.Attr("Type"))] = target, target
			f.limit(max(len(r.byID), len(r.byKind)))
		}
	}
	return r
}

func (f *file) limit(records int) {
	if records > maxRecords {
		f.Fail(zipxml.ErrExplodes)
	}
}

// lines writes text, and stops the reading once there is too much.
func (f *file) lines(text string) {
	if f.out.Lines(text); f.out.Full() {
		f.Fail(document.ErrMuchText)
	}
}

// isOn reads a value of XML's type boolean.
func isOn(value string) bool { return value == "1" || value == "true" || value == "on" }

// alternative reads one of the forms in which an AlternateContent holds the same thing: the first that gives any text.
func alternative(e zipxml.Element, written func() int, read func(zipxml.Element)) {
	before := written()
	for form := range e.Children() {
		if read(form); written() != before {
			return
		}
	}
}

// drawing adds the text of shapes, tables, diagrams and charts, in which all three formats use DrawingML.
func (f *file) drawing(to *strings.Builder, e zipxml.Element, parts relations) {
	for child := range e.Children() {
		switch child.Name {
		case "t":
			f.Append(to, child.Text())
		case "br":
			f.Append(to, "\n")
		case "p":
			f.drawing(to, child, parts)
			f.Append(to, "\n")
		case "tr":
			var row strings.Builder
			f.drawing(&row, child, parts)
			f.Append(to, oneLine(row.String())+"\n")
		case "AlternateContent":
			alternative(child, to.Len, func(form zipxml.Element) { f.drawing(to, form, parts) })
		case "relIds", "chart":
			f.embedded(to, child, parts)
		default:
			f.drawing(to, child, parts)
		}
	}
}

// embedded adds the text of a diagram or a chart. Each has a part of its own, from which no reference is followed.
func (f *file) embedded(to *strings.Builder, e zipxml.Element, parts relations) {
	if part := parts.byID[cmp.Or(e.Attr("dm"), e.Attr("id"))]; part != "" {
		e = f.OptionalRoot(part)
	}
	f.drawing(to, e, relations{})
}

func oneLine(text string) string { return strings.ReplaceAll(text, "\n", " ") }
