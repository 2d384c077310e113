package document

import (
	"cmp"
	"mime"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"

	"freshet/crawl/extract/dom"
	"freshet/internal/i18n"
)

// Properties are what a file says about itself, apart from its text.
type Properties struct {
	Title, Description string
	// Created is a date that begins with its day, as in 2021-03-04T12:00:00Z.
	Created string
	// Headline is the line that the text presents as its title, if there is one.
	Headline string
	// DefaultLang is the language that the file's template or program was set to, whatever was then written in it.
	DefaultLang string
}

// madeUpTitle matches the titles that programs and their templates fill in by themselves.
var madeUpTitle = regexp.MustCompile(`(?i)^(?:|untitled|unknown|title|(?:word )?document|presentation|book|slide|sheet|folie|snímek|слайд|` +
	`powerpoint[ -]\pL+|\pL+(?: \pL+){0,2} powerpoint)\s?\d*$|^microsoft (?:word|powerpoint) - |\.(?:docx?|od[tsp]|rtf|pptx?|xlsx?|pdf)$`)

// Describe sets what a file's properties give. Without a real title or a headline, the file's name is the title.
func (b *Builder) Describe(p Properties) {
	title := dom.Tidy(p.Title, MaxTitle)
	if madeUpTitle.MatchString(title) {
		title = dom.Tidy(p.Headline, MaxTitle)
	}
	b.Doc.Title, b.Doc.Description = cmp.Or(title, b.Input.Name()), dom.Tidy(p.Description, MaxDescription)
	b.DefaultLang = p.DefaultLang
	created := strings.TrimSpace(p.Created)
	day, err := time.Parse(time.DateOnly, created[:min(len(created), len(time.DateOnly))])
	if err == nil && day.Year() > 1970 && time.Until(day) < 48*time.Hour {
		b.Doc.Published = day
	}
}

// Name returns the name that the server gives the file, or else the end of its address.
func (in Input) Name() string {
	_, parameters, _ := mime.ParseMediaType(in.Header.Get("Content-Disposition"))
	return dom.Tidy(strings.ToValidUTF8(path.Base(cmp.Or(parameters["filename"], in.path())), "\ufffd"), MaxTitle)
}

func (in Input) path() string {
	if u, err := url.Parse(in.URL); err == nil {
		return u.Path
	}
	return ""
}

// UseNameOnly makes a document that is found by its name, because its text is not to be had.
// Its folders are in its text too, so that files of one name are not taken for copies.
func (b *Builder) UseNameOnly(why i18n.Message) {
	name := b.Input.Name()
	place := strings.ReplaceAll(strings.Trim(b.Input.path(), "/"), "/", " / ")
	if !strings.HasSuffix(place, name) {
		place += " / " + name
	}
	doc := &b.Doc
	doc.Title, doc.Text, doc.NameOnly = cmp.Or(doc.Title, name), TidyLines(strings.ToValidUTF8(place, "\ufffd")), why
	doc.Headings, doc.Sections, doc.Code = nil, nil, nil
}
