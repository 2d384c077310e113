package ooxml

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"

	"freshet/crawl/extract/internal/document"
	"freshet/crawl/extract/internal/zipxml"
)

// ReadExcel reads an .xlsx file. Each sheet is a section, and each row a line with its cells as Excel shows them.
func ReadExcel(ctx context.Context, b *document.Builder) error {
	return read(ctx, b, func(f *file, part string) {
		parts, number := f.relationsOf(part), 0
		w := &workbook{file: f}
		w.readStrings(parts.byKind["sharedStrings"])
		w.readFormats(parts.byKind["styles"])
		for e := range f.Root(part).Descendants() {
			switch e.Name {
			case "workbookPr":
				w.from1904 = w.from1904 || isOn(e.Attr("date1904"))
			case "sheet":
				if number++; cmp.Or(e.Attr("state"), "visible") == "visible" {
					f.out.Part("sheet", number, e.Attr("name"))
					w.readSheet(parts.byID[e.PrefixedAttr("id")])
				}
			}
		}
	})
}

// The shared strings include those of hidden sheets, so they may be more than a document's text.
const (
	maxSharedBytes   = 4 * document.MaxTextBytes
	maxSharedStrings = 2_000_000
)

type workbook struct {
	*file
	shared []string
	// formats has the number format of each cell style.
	formats  []numberFormat
	from1904 bool
}

func (w *workbook) readStrings(part string) {
	size := 0
	for e := range w.OptionalRoot(part).Children() {
		text := w.richText(e)
		if w.shared, size = append(w.shared, text), size+len(text); size > maxSharedBytes || len(w.shared) > maxSharedStrings {
			w.Fail(document.ErrMuchText)
		}
	}
}

// escaped is how Excel writes a character that XML cannot hold, such as a carriage return.
var escaped = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// richText leaves out the phonetic readings that Japanese Excel keeps beside the text.
func (w *workbook) richText(e zipxml.Element) string {
	var text strings.Builder
	for child := range e.Children() {
		switch child.Name {
		case "t":
			w.Append(&text, escaped.ReplaceAllStringFunc(child.Text(), func(code string) string {
				r, _ := strconv.ParseUint(code[2:6], 16, 16)
				return string(rune(r))
			}))
		case "r":
			w.Append(&text, w.richText(child))
		}
	}
	return text.String()
}

func (w *workbook) readFormats(part string) {
	custom := map[string]numberFormat{}
	for list := range w.OptionalRoot(part).Children() {
		for e := range list.Children() {
			switch id := e.Attr("numFmtId"); list.Name {
			case "numFmts":
				custom[id] = parseNumberFormat(e.Attr("formatCode"))
			case "cellXfs":
				format, ok := custom[id]
				if !ok {
					format = parseNumberFormat(builtInFormats[id])
				}
				w.formats = append(w.formats, format)
			}
			w.limit(len(custom) + len(w.formats))
		}
	}
}

func (w *workbook) readSheet(part string) {
	if part == "" { // a sheet of old macros has none
		return
	}
	for e := range w.Root(part).Descendants() {
		var text strings.Builder
		switch e.Name {
		case "row":
			for cell := range e.Children() {
				if value := w.cell(cell); value != "" {
					w.Append(&text, value+" ")
				}
			}
			w.lines(strings.Join(strings.Fields(text.String()), " "))
		case "drawing":
			drawing := w.relationsOf(part).byID[e.Attr("id")]
			w.drawing(&text, w.OptionalRoot(drawing), w.relationsOf(drawing))
			w.lines(text.String())
		}
	}
}

// cell returns a cell's value. Of a formula, that is its last result.
func (w *workbook) cell(e zipxml.Element) (value string) {
	for child := range e.Children() {
		switch child.Name {
		case "is":
			return w.richText(child)
		case "v":
			value = child.Text()
		}
	}
	switch e.Attr("t") {
	case "s":
		if i, err := strconv.Atoi(strings.TrimSpace(value)); err == nil && 0 <= i && i < len(w.shared) {
			return w.shared[i]
		}
		return ""
	case "b":
		if value == "" {
			return ""
		}
		return strings.ToUpper(strconv.FormatBool(isOn(value)))
	case "d":
		return strings.Replace(strings.TrimSuffix(strings.TrimSuffix(value, "Z"), "T00:00:00"), "T", " ", 1)
	case "e":
		return ""
	case "", "n":
		var format numberFormat
		if i, err := strconv.Atoi(cmp.Or(e.Attr("s"), "0")); err == nil && 0 <= i && i < len(w.formats) {
			format = w.formats[i]
		}
		if number, err := strconv.ParseFloat(value, 64); err == nil {
			return format.show(number, w.from1904)
		}
	}
	return value
}
