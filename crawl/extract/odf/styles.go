package odf

import (
	"cmp"

	"freshet/crawl/extract/internal/zipxml"
)

const maxStyles, maxAncestors = 500_000, 20

// styles holds, by name, what matters here of each style.
type styles map[string]style

type style struct {
	// hidden is for text, a sheet or a slide.
	hidden, title bool
	parent        string
}

// get returns a style with what it inherits. Only the document's own title and the automatic styles on it count as titles.
func (all styles) get(name string) style {
	s := all[name]
	s.title = name == "Title" || s.parent == "Title" && name != "Subtitle"
	for i, parent := 0, s.parent; parent != "" && i < maxAncestors; i, parent = i+1, all[parent].parent {
		s.hidden = s.hidden || all[parent].hidden
	}
	return s
}

func (r *reader) readStyles(list zipxml.Element) {
	for e := range list.Children() {
		if e.Name != "style" && e.Name != "default-style" {
			continue
		}
		s := style{parent: e.Attr("parent-style-name")}
		for properties := range e.Children() {
			switch properties.Name {
			case "text-properties":
				s.hidden = s.hidden || properties.Attr("display") == "none"
				if e.Name == "default-style" {
					r.properties.DefaultLang = cmp.Or(r.properties.DefaultLang, properties.Attr("language"))
				}
			case "table-properties":
				s.hidden = s.hidden || properties.Attr("display") == "false"
			case "drawing-page-properties":
				s.hidden = s.hidden || properties.Attr("visibility") == "hidden"
			}
		}
		if name := e.Attr("name"); name != "" {
			r.styles[name] = s
		}
		if len(r.styles) > maxStyles {
			r.Fail(zipxml.ErrExplodes)
		}
	}
}
