// Package markdown reads Markdown, with GitHub's tables and the front matter of site generators.
package markdown

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"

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
	if markup, ok := render(source); !ok {
		out.Lines(source)
	} else {
		reader := xhtml.Reader{Out: &out, Link: func(reference, text string) {
			b.AddLink(reference, false, func() string { return dom.Tidy(text, document.MaxAnchor) })
		}}
		if err := reader.Read(markup); err != nil {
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

// render returns a file as HTML, unless that would take too much time or memory. The file is then read as plain text.
func render(source string) (markup *bytes.Buffer, ok bool) {
	if isCostly(source) {
		return nil, false
	}
	raw, targets := []byte(source), 0
	root := converter.Parser().Parse(text.NewReader(raw))
	_ = ast.Walk(root, func(node ast.Node, _ bool) (ast.WalkStatus, error) { // each use of a reference repeats its target
		switch link := node.(type) {
		case *ast.Link:
			targets += len(link.Destination) + len(link.Title)
		case *ast.Image:
			targets += len(link.Destination) + len(link.Title)
		}
		return ast.WalkContinue, nil
	})
	markup = new(bytes.Buffer)
	return markup, targets <= 2*document.MaxTextBytes && converter.Renderer().Render(markup, raw, root) == nil
}

// isCostly estimates the work of the parser, which cannot be interrupted. At each mark it may look through the rest of the
// paragraph, at each line it visits every open list, and it gives each row of a table all the columns of the first.
func isCostly(source string) bool {
	const maxSteps, maxNodes = 1 << 30, 1 << 20
	const stepsPerLevel = 50
	steps, nodes, depth := 0, 0, 0
	marks, columns := 0, 0 // of the paragraph so far
	for line := range strings.Lines(source) {
		content := strings.TrimLeft(line, " \t\n")
		if content == "" {
			marks, columns = 0, 0
		} else {
			depth = max(depth, len(line)-len(strings.TrimLeft(line, " \t>-+*.)0123456789")))
		}
		for _, c := range []byte(content) {
			if strings.IndexByte("*_~`[]<>&\\+-.)", c) >= 0 {
				marks++
				nodes++
			}
		}
		columns = max(columns, strings.Count(line, "|"))
		steps, nodes = steps+marks*len(line)+stepsPerLevel*depth, nodes+1+columns
	}
	return steps > maxSteps || nodes > maxNodes
}
