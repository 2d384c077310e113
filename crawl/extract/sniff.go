package extract

import (
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"

	"freshet/crawl/internal/decode"
	"freshet/internal/page"
)

const sniffBytes = 1024

var markup = regexp.MustCompile(`(?i)^\s*<(?:!doctype html|!--|[a-z][a-z0-9]*[\s/>])|^\s*<\?xml[^>]*>(?s:.*)<(?:!doctype )?html|<(?:html|body)[\s>]`)

// sniff refuses binary data whatever its label, and tells HTML from text where no type was stated.
func sniff(in Input, stated page.Type) (page.Type, error) {
	head := in.Body[:min(len(in.Body), sniffBytes)]
	found := mediaType(http.DetectContentType(head))
	if stated != "" && strings.HasPrefix(found, "text/") {
		return stated, nil
	}
	text := decode.Text(head, in.Header.Get("Content-Type"))
	controls := 0
	for _, r := range text {
		if r < '\t' || r > '\r' && r < ' ' && r != '\x1b' {
			controls++
		}
	}
	address, _, _ := strings.Cut(in.URL, "?")
	extension := strings.ToLower(path.Ext(address))
	switch {
	case controls > 2 && controls > len(head)/50:
		return "", fmt.Errorf("the body is binary data (%s), not HTML, PDF or plain text", found)
	case stated != "":
		return stated, nil
	case extension == ".txt" || extension == ".md":
		return page.Text, nil
	case extension == ".html" || extension == ".htm" || markup.MatchString(text):
		return page.HTML, nil
	}
	return page.Text, nil
}
