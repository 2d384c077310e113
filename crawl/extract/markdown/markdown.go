// Package markdown reads Markdown, with GitHub's tables and the front matter of site generators.
package markdown

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"freshet/crawl/extract/dom"
	"freshet/crawl/extract/internal/document"
	"freshet/crawl/extract/internal/xhtml"
)

// The HTML that it writes is only read for its text, so the file's own tags may pass.
var converter = goldmark.New(
	goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList),
	goldmark.WithRendererOptions(html.WithUnsafe()),
)

// Read takes the text without its marks. Headings make sections, with the anchors that GitHub gives them.
func Read(ctx context.Context, b *document.Builder) error {
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(b.Text())
	if len(source) > document.MaxTextBytes {
		return document.ErrMuchText
	}
	front, source := cutFrontMatter(source)
	var out document.Writer
	if isCostly(source) {
		out.Lines(source)
	} else {
		var markup bytes.Buffer
		if err := converter.Convert([]byte(source), &markup); err != nil {
			return err
		}
		reader := xhtml.Reader{Out: &out, Link: func(reference, text string) {
			b.AddLink(reference, false, func() string { return dom.Tidy(text, document.MaxAnchor) })
		}}
		if err := reader.Read(&markup); err != nil {
			return err
		}
	}
	if err := cmp.Or(ctx.Err(), out.Finish(&b.Doc)); err != nil {
		return err
	}
	headline := document.FirstLine(b.Doc.Text)
	if len(b.Doc.Headings) > 0 {
		headline = b.Doc.Headings[0]
	}
	b.Describe(document.Properties{Title: front["title"], Description: front["description"], Created: front["date"], Headline: headline})
	b.DeclaredLang = cmp.Or(front["lang"], front["language"], b.DeclaredLang)
	return nil
}

var (
	frontMatter = regexp.MustCompile(`^(?:---|\+\+\+) *\n((?:#.*\n|\n)*[\w-]+ *[:=].*\n(?:.*\n)*?)(?:---|\.\.\.|\+\+\+) *(?:\n|$)`)
	frontField  = regexp.MustCompile(`(?m)^(\w+) *[:=] *(?:"(.*)"|'(.*)'|([^|>\s].*?)) *$`)
)

// cutFrontMatter returns the one-line values of a leading block of YAML or TOML, and the text after it.
func cutFrontMatter(source string) (fields map[string]string, rest string) {
	const maxBytes = 64 << 10
	block := frontMatter.FindStringSubmatch(source[:min(len(source), maxBytes)])
	if block == nil {
		return nil, source
	}
	fields = map[string]string{}
	for _, m := range frontField.FindAllStringSubmatch(block[1], -1) {
		name := strings.ToLower(m[1])
		fields[name] = cmp.Or(fields[name], strings.ReplaceAll(m[2], `\"`, `"`)+strings.ReplaceAll(m[3], "''", "'")+m[4])
	}
	return fields, source[len(block[0]):]
}

// isCostly reports a file that would take the parser too long, and is read as plain text. The parser cannot be interrupted,
// and may look through the rest of a paragraph at each mark in it. It also gives each row of a table all the columns of the first.
func isCostly(source string) bool {
	const maxSteps, maxNodes = 1 << 30, 1 << 20
	steps, nodes := 0, 0
	marks, columns := 0, 0 // of the paragraph so far
	for line := range strings.Lines(source) {
		content := strings.TrimLeft(line, " \t\n")
		if content == "" {
			marks, columns = 0, 0
		}
		for _, c := range []byte(content) {
			if strings.IndexByte("*_~`[]<>&\\+-.)", c) >= 0 {
				marks++
				nodes++
			}
		}
		columns = max(columns, strings.Count(line, "|"))
		steps, nodes = steps+marks*len(line), nodes+1+columns
	}
	return steps > maxSteps || nodes > maxNodes
}
