package ooxml

import (
	"cmp"
	"context"
	"strings"

	"freshet/crawl/extract/internal/document"
	"freshet/crawl/extract/internal/zipxml"
)

// ReadPowerPoint reads a .pptx file. Each slide, with its speaker's notes, is a section.
func ReadPowerPoint(ctx context.Context, b *document.Builder) error {
	return read(ctx, b, func(f *file, part string) {
		parts, number := f.relationsOf(part), 0
		for list := range f.Root(part).Children() {
			for e := range list.Descendants() {
				switch {
				case list.Name == "sldIdLst" && e.Name == "sldId":
					number++
					f.readSlide(parts.byID[e.PrefixedAttr("id")], number)
				case e.Name == "defRPr":
					f.properties.DefaultLang = cmp.Or(f.properties.DefaultLang, e.Attr("lang"))
				}
			}
		}
	})
}

type slide struct {
	*file
	parts       relations
	title, text strings.Builder
}

func (f *file) readSlide(part string, number int) {
	s := &slide{file: f, parts: f.relationsOf(part)}
	root := f.Root(part)
	if shown := root.Attr("show"); shown != "" && !isOn(shown) {
		return
	}
	s.shape(root)
	s.shape(f.OptionalRoot(s.parts.byKind["notesSlide"]))
	if f.out.Len() == 0 {
		f.properties.Headline = s.title.String()
	}
	f.out.Part("slide", number, s.title.String())
	f.lines(s.text.String())
}

// shape reads a shape or a group of them. Its first child says whether it is hidden, and which placeholder it fills.
func (s *slide) shape(e zipxml.Element) {
	to := &s.text
	for child := range e.Children() {
		switch name := child.Name; {
		case strings.HasPrefix(name, "nv"):
			for property := range child.Descendants() {
				role := ""
				if property.Name == "ph" {
					role = property.Attr("type")
				}
				if isOn(property.Attr("hidden")) || role == "sldNum" || role == "dt" {
					return
				} else if (role == "title" || role == "ctrTitle") && s.title.Len() == 0 {
					to = &s.title
				}
			}
		case name == "txBody" || name == "graphic":
			s.drawing(to, child, s.parts)
		case name == "AlternateContent":
			alternative(child, func() int { return s.title.Len() + s.text.Len() }, s.shape)
		default:
			s.shape(child)
		}
	}
}
