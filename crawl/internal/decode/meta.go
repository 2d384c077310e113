package decode

import (
	"bytes"
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

// Browsers also obey a meta tag past the first kilobyte, by parsing the page again.
const metaWindow = 64 << 10

var xmlDeclaration = regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']+)`)

// declaredInMarkup names the encoding of the first usable meta tag, else of an XML declaration.
func declaredInMarkup(body []byte) string {
	body = body[:min(len(body), metaWindow)]
	tokens := html.NewTokenizer(bytes.NewReader(body))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		tokens.NextIsNotRawText() // the standard's scan looks inside scripts too
		if tag, more := tokens.TagName(); more && string(tag) == "meta" {
			if name := declaredInMeta(tokens); name != "" {
				return asciiCompatible(name)
			}
		}
	}
	if m := xmlDeclaration.FindSubmatch(body); m != nil {
		return asciiCompatible(canonical(string(m[1])))
	}
	return ""
}

func declaredInMeta(tokens *html.Tokenizer) string {
	var content string
	var pragma bool
	for more := true; more; {
		var key, value []byte
		key, value, more = tokens.TagAttr()
		switch string(key) {
		case "charset":
			return canonical(string(value))
		case "content":
			content = string(value)
		case "http-equiv":
			pragma = strings.EqualFold(string(value), "content-type")
		}
	}
	if !pragma {
		return ""
	}
	return charsetParameter(content)
}

// asciiCompatible corrects labels that cannot be true of a file in which we have just read ASCII.
func asciiCompatible(name string) string {
	switch name {
	case "utf-16le", "utf-16be":
		return utf8Name
	case "x-user-defined":
		return fallback
	}
	return name
}
