package extract

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"freshet/crawl/extract/dom"
	"freshet/crawl/extract/internal/document"
	"freshet/crawl/extract/internal/zipxml"
	"freshet/crawl/internal/decode"
	"freshet/internal/i18n"
	"freshet/internal/page"
)

const sniffBytes = 1024

// genericTypes say nothing about a body.
var genericTypes = []string{"", "application/octet-stream", "binary/octet-stream", "application/x-download", "application/force-download"}

// Readable reports whether a body of this Content-Type is worth downloading from a URL.
// A server that does not know an Office file calls it what it looks like, such as application/zip.
func Readable(url, contentType string) bool {
	mediaType := document.MediaType(contentType)
	_, known := byMediaType(mediaType)
	named, _ := byAddress(url)
	return known || slices.Contains(genericTypes, mediaType) ||
		(named.magic == zipMagic || named.magic == oleMagic) && strings.HasPrefix(mediaType, "application/")
}

func byAddress(url string) (Format, bool) {
	address, _, _ := strings.Cut(url, "?")
	return ByEnding(address)
}

// Sandboxed reports whether a body will be read outside Go's heap.
func Sandboxed(body []byte) bool {
	format, _ := byMagic(body)
	return format.sandboxed || format.NeedsTika()
}

// binaryEndings are those of files that are not worth a request, unless a format claims the ending.
var binaryEndings = dom.Set(`.7z .apk .avi .avif .bin .bmp .bz2 .css .deb .dmg .eot .exe .flac .gif .gz .ico .iso
	.jar .jpeg .jpg .m4a .m4v .mkv .mov .mp3 .mp4 .mpeg .mpg .msi .ogg .ogv .opus .otf .png .rar .rpm
	.svg .tar .tgz .ttf .wasm .wav .webm .webp .whl .woff .woff2 .xz .zip .zst`)

// UnreadableName reports whether a file's name marks it as a picture, an archive or the like.
func UnreadableName(name string) bool {
	_, readable := ByEnding(name)
	return !readable && binaryEndings[strings.ToLower(path.Ext(name))]
}

var markup = regexp.MustCompile(`(?i)^\s*<(?:!doctype html|!--|[a-z][a-z0-9]*[\s/>])|^\s*<\?xml[^>]*>(?s:.*)<(?:!doctype )?html|<(?:html|body)[\s>]`)

// formatOf goes by a document's first bytes, then its Content-Type, then its name. It refuses binary data that is labelled as text.
func formatOf(ctx context.Context, in Input) (Format, error) {
	contentType := in.Header.Get("Content-Type")
	if !Readable(in.URL, contentType) {
		return Format{}, i18n.NewError("read.other_type", "type", fmt.Sprintf("%q", document.MediaType(contentType)), "formats", Names())
	}
	stated, isStated := byMediaType(document.MediaType(contentType))
	named, isNamed := ByEnding(in.Name())
	claimed := named
	if stated.binary() && !named.binary() {
		claimed = stated
	}
	if format, ok, err := byContent(ctx, in.Body, claimed); ok || err != nil {
		return format, err
	}

	head := in.Body[:min(len(in.Body), sniffBytes)]
	sniffed := document.MediaType(http.DetectContentType(head))
	text := decode.Text(head, contentType)
	binary := isBinary(text, len(head))
	switch isMarkup := markup.MatchString(text); {
	case stated.NeedsTika() && !binary: // Windows calls CSV Excel's, and many an export to "Word" is HTML
		isStated = false
	case stated.Type == page.Text && isNamed && !named.binary() && named.Type != page.HTML: // all that most servers know of Markdown
		stated = named
	case !isStated && named.magic == zipMagic && !isMarkup:
		return Format{}, zipxml.ErrDamaged
	}
	switch {
	case isStated && (stated.binary() || strings.HasPrefix(sniffed, "text/")):
		return stated, nil
	case !isStated && isNamed && named.binary() == binary:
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

// byContent returns the format that a body's own bytes prove.
func byContent(ctx context.Context, body []byte, claimed Format) (format Format, ok bool, err error) {
	switch format, ok = byMagic(body); format.magic {
	case oleMagic:
		return formatInOLE(body, claimed)
	case zipMagic:
		if format, ok, err = formatInZip(ctx, body); !ok && claimed.magic == zipMagic {
			return claimed, true, err
		}
	}
	return format, ok, nil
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
