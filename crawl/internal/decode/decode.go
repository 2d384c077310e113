// Package decode turns the bytes of a page, feed or sitemap into text.
package decode

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// xmlDeclaration finds the one label that the browsers' rules for HTML do not look at.
var xmlDeclaration = regexp.MustCompile(`<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

// Text returns a document as valid UTF-8. The encoding is the one that its byte order mark, contentType, XML declaration
// or meta tag names. A document that names none and is not UTF-8 has its encoding detected.
func Text(body []byte, contentType string) string {
	enc, name, certain := charset.DetermineEncoding(body, contentType)
	use := func(label string) {
		// A label that could be read as ASCII cannot truly mean UTF-16.
		if named, canonical := charset.Lookup(label); named != nil && !strings.HasPrefix(canonical, "utf-16") {
			enc, name = named, canonical
		}
	}
	if declared := xmlDeclaration.FindSubmatch(body[:min(len(body), 1024)]); declared != nil && !certain {
		use(string(declared[1]))
	}
	if enc == charmap.Windows1252 || enc == encoding.Nop { // the library's two guesses, made from the first KiB alone
		use(detect(body))
	}
	if name != "utf-8" {
		body, _ = enc.NewDecoder().Bytes(body) // decoders replace what they cannot read
	}
	text := string(body)
	if !utf8.ValidString(text) { // which takes a tenth of the time of mending it
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	return strings.TrimLeft(text, "\ufeff")
}

func detect(body []byte) (label string) {
	if utf8.Valid(body) {
		return "utf-8"
	}
	best, err := chardet.NewHtmlDetector().DetectBest(body)
	if err != nil {
		return ""
	}
	return strings.Replace(best.Charset, "GB-", "GB", 1) // its spelling of gb18030
}
