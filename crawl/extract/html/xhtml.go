package html

import (
	"strings"

	"golang.org/x/net/html"

	"freshet/crawl/extract/dom"
	"freshet/crawl/extract/internal/document"
)

var voidElements = dom.Set("area base br col embed hr img input link meta param source track wbr")

// isXHTML goes by the media type, as a browser does. A file has only its name and its first line.
func isXHTML(in document.Input, text string) bool {
	kind := document.MediaType(in.Header.Get("Content-Type"))
	return kind == "application/xhtml+xml" || strings.HasSuffix(in.URL, ".xhtml") || kind != "text/html" && strings.HasPrefix(text, "<?xml")
}

// fromXHTML rewrites what XML means otherwise than HTML. There <title/> and <script/> would swallow the rest of the page.
func fromXHTML(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	z := html.NewTokenizer(strings.NewReader(text))
	z.AllowCDATA(true)
	inScript := false
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		if raw := z.Raw(); kind == html.TextToken && strings.HasPrefix(string(raw[:min(len(raw), 9)]), "<![CDATA[") && !inScript {
			out.WriteString(html.EscapeString(string(z.Text())))
			continue
		}
		out.Write(z.Raw())
		name, _ := z.TagName()
		if inScript = kind == html.StartTagToken && string(name) == "script"; kind == html.SelfClosingTagToken && !voidElements[string(name)] {
			z.NextIsNotRawText()
			out.WriteString("</" + string(name) + ">")
		}
	}
	return out.String()
}
