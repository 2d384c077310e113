// Package xhtml takes the text and the headings of markup that is all content: a book's chapter, rendered Markdown, or Tika's answer.
// It builds no tree, so it takes time in proportion to its input.
package xhtml

import (
	"errors"
	"io"
	"strings"

	"golang.org/x/net/html"

	"freshet/crawl/extract/dom"
	"freshet/crawl/extract/internal/document"
)

var (
	unseen = dom.Set("title script style template")
	cells  = dom.Set("td th")
	blocks = dom.Set(`address article aside blockquote body br caption dd details div dl dt figcaption figure footer header hr li nav ol p
		section summary table tr ul`)
)

// Reader writes markup to a Writer.
type Reader struct {
	Out *document.Writer
	// Link, if set, is given each link.
	Link func(reference, text string)
	// Part, if set, is given the class of each div, after the text before it has been written.
	// It may have the div left out, up to the next end of one.
	Part func(class string) (skip bool)
	// Titles are lines that count as headings, whatever their markup.
	Titles map[string]bool

	line strings.Builder
	// within is the heading, pre or unseen element that is open, and cell says that a table's cell is.
	within string
	cell   bool
	// href is that of the open link, whose text begins in line at linkStart.
	href      string
	linkStart int
}

// Read reads one document.
func (r *Reader) Read(markup io.Reader) error {
	z := html.NewTokenizer(markup)
	z.SetMaxBuf(document.MaxTextBytes)
	z.AllowCDATA(true)
	for !r.Out.Full() && r.line.Len() <= document.MaxTextBytes {
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			r.flush()
			if errors.Is(z.Err(), io.EOF) {
				return nil
			} else if errors.Is(z.Err(), html.ErrBufferExceeded) {
				return document.ErrMuchText
			}
			return z.Err()
		case html.TextToken:
			if text := string(z.Text()); r.within == "pre" {
				r.line.WriteString(text)
			} else if r.within == "" || headingLevel(r.within) > 0 {
				r.line.WriteString(strings.ReplaceAll(text, "\n", " "))
			}
		case html.StartTagToken:
			r.start(z.Token())
		case html.EndTagToken:
			r.end(z.Token().Data)
		case html.SelfClosingTagToken:
			z.NextIsNotRawText() // in XHTML, <title/> has no content
			token := z.Token()
			r.start(token)
			r.end(token.Data)
		default: // comments and declarations
		}
	}
	return document.ErrMuchText
}

func headingLevel(tag string) int {
	if len(tag) == 2 && tag[0] == 'h' && '1' <= tag[1] && tag[1] <= '6' {
		return int(tag[1] - '0')
	}
	return 0
}

func (r *Reader) start(t html.Token) {
	node := &html.Node{Attr: t.Attr}
	if r.within == "" && (unseen[t.Data] || t.Data == "pre" || headingLevel(t.Data) > 0) {
		r.flush()
		r.within = t.Data
		return
	}
	r.boundary(t.Data, true)
	switch {
	case t.Data == "a":
		r.href, r.linkStart = dom.Attr(node, "href"), r.line.Len()
	case t.Data == "div" && r.within == "" && r.Part != nil && r.Part(dom.Attr(node, "class")):
		r.within = "div"
	}
}

func (r *Reader) end(tag string) {
	switch {
	case tag == r.within:
		r.flush()
		r.within = ""
	case tag == "a" && r.href != "" && r.Link != nil:
		r.Link(r.href, r.line.String()[r.linkStart:])
		r.href = ""
	default:
		r.boundary(tag, false)
	}
}

// boundary separates the text on the two sides of a tag. A table's row, and a heading, stay on one line.
func (r *Reader) boundary(tag string, opens bool) {
	switch {
	case cells[tag]:
		r.cell = opens
		r.line.WriteByte(' ')
	case tag == "sup": // the number of a note is no part of the word before it
		r.line.WriteByte(' ')
	case !blocks[tag]:
	case r.within == "pre":
		r.line.WriteByte('\n')
	case r.within != "" || r.cell && tag != "tr" && tag != "table":
		r.line.WriteByte(' ')
	default:
		r.cell = false
		r.flush()
	}
}

func (r *Reader) flush() {
	switch level := headingLevel(r.within); {
	case level > 0:
		r.Out.Heading(level, r.line.String())
	case r.within == "pre":
		r.Out.Code(r.line.String())
	case r.Titles[strings.TrimSpace(r.line.String())]:
		r.Out.Heading(1, r.line.String())
	default:
		r.Out.Lines(r.line.String())
	}
	r.line.Reset()
	r.linkStart = 0
}
