package extract

import (
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"freshet/crawl/extract/dom"
	"freshet/crawl/extract/internal/document"
	"freshet/crawl/internal/decode"
	"freshet/internal/i18n"
	"freshet/internal/page"
)

const sniffBytes = 1024

// genericTypes say nothing about a body.
var genericTypes = []string{"", "application/octet-stream", "binary/octet-stream"}

// Readable reports whether a body of this Content-Type is worth downloading.
func Readable(contentType string) bool {
	mediaType := document.MediaType(contentType)
	_, known := byMediaType(mediaType)
	return known || slices.Contains(genericTypes, mediaType)
}

// Sandboxed reports whether a body will be read outside Go's heap.
func Sandboxed(body []byte) bool {
	format, _ := byMagic(body)
	return format.sandboxed
}

// binaryEndings are those of files that are not worth a request, unless a format claims the ending.
var binaryEndings = dom.Set(`.7z .apk .avi .avif .bin .bmp .bz2 .css .deb .dmg .doc .docx .eot .epub .exe .flac .gif .gz .ico .iso
	.jar .jpeg .jpg .m4a .m4v .mkv .mov .mp3 .mp4 .mpeg .mpg .msi .odp .ods .odt .ogg .ogv .opus .otf .png .ppt .pptx .rar .rpm
	.svg .tar .tgz .tif .tiff .ttf .wasm .wav .webm .webp .whl .woff .woff2 .xls .xlsx .xz .zip .zst`)

// UnreadableName reports whether a file's name marks it as a picture, an archive or the like.
func UnreadableName(name string) bool {
	_, readable := ByEnding(name)
	return !readable && binaryEndings[strings.ToLower(path.Ext(name))]
}

var markup = regexp.MustCompile(`(?i)^\s*<(?:!doctype html|!--|[a-z][a-z0-9]*[\s/>])|^\s*<\?xml[^>]*>(?s:.*)<(?:!doctype )?html|<(?:html|body)[\s>]`)

// formatOf goes by a document's first bytes, then its Content-Type, then its name. It refuses binary data that is labelled as text.
func formatOf(in Input) (Format, error) {
	contentType := in.Header.Get("Content-Type")
	if !Readable(contentType) {
		return Format{}, i18n.NewError("read.other_type", "type", fmt.Sprintf("%q", document.MediaType(contentType)), "formats", Names())
	}
	if format, ok := byMagic(in.Body); ok {
		return format, nil
	}
	head := in.Body[:min(len(in.Body), sniffBytes)]
	sniffed := document.MediaType(http.DetectContentType(head))
	stated, isStated := byMediaType(document.MediaType(contentType))
	if isStated && (stated.binary || strings.HasPrefix(sniffed, "text/")) {
		return stated, nil
	}

	address, _, _ := strings.Cut(in.URL, "?")
	named, isNamed := ByEnding(address)
	text := decode.Text(head, contentType)
	binary := isBinary(text, len(head))
	switch {
	case !isStated && isNamed && named.binary == binary:
		return named, nil
	case binary:
		return Format{}, i18n.NewError("read.binary", "type", sniffed, "formats", Names())
	case isStated:
		return stated, nil
	}
	guess := page.Text
	if markup.MatchString(text) {
		guess = page.HTML
	}
	format, _ := ByType(guess)
	return format, nil
}

// isBinary reports whether the text made of so many bytes has more control characters than a slip explains.
func isBinary(text string, size int) bool {
	controls := 0
	for _, r := range text {
		if r < '\t' || r > '\r' && r < ' ' && r != '\x1b' {
			controls++
		}
	}
	return controls > max(2, size/50)
}
