package sourcelist

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
)

// readOPML uses the HTML tokenizer, which gets past the bare ampersands, stray
// quotes and unclosed outlines of real exports. Nesting is of no interest.
func (r *reader) readOPML(text string) {
	z := html.NewTokenizer(strings.NewReader(text))
	for line := 1; ; {
		kind := z.Next()
		raw := string(z.Raw())
		if kind == html.ErrorToken {
			if raw != "" {
				r.skip(line, raw, "the file ends in the middle of this tag")
			}
			return
		}
		z.NextIsNotRawText() // as HTML's <title> would be
		switch tag := z.Token(); {
		case kind == html.TextToken && strings.Contains(strings.ToLower(raw), "xmlurl="):
			// An unescaped quote and ">" in a title ended the tag early. This is the rest of it.
			rest := html.NewTokenizer(strings.NewReader("<outline " + raw + ">"))
			rest.Next()
			r.readOutline(line, rest.Token())
		case (kind == html.StartTagToken || kind == html.SelfClosingTagToken) && strings.HasSuffix(tag.Data, "outline"):
			r.readOutline(line, tag)
		}
		line += strings.Count(raw, "\n")
	}
}

func (r *reader) readOutline(line int, tag html.Token) {
	attr := map[string]string{}
	for _, a := range tag.Attr {
		attr[a.Key] = trim(a.Val)
	}
	kind, name := strings.ToLower(attr["type"]), cmp.Or(attr["text"], attr["title"])
	isFeed := kind == "rss" || kind == "atom"
	switch {
	case attr["iscomment"] == "true":
	case attr["xmlurl"] != "":
		r.add(line, attr["xmlurl"], true)
	case kind == "include":
		r.skip(line, attr["url"], "refers to another OPML file; download that one and add it too")
	case attr["url"] != "":
		r.add(line, attr["url"], isFeed)
	case attr["htmlurl"] != "":
		r.add(line, attr["htmlurl"], false)
	case hasScheme(name):
		r.add(line, name, isFeed)
	case isFeed:
		r.skip(line, name, "this feed has no xmlUrl")
	}
}
