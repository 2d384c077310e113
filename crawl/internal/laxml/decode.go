package laxml

import (
	"bytes"
	"mime"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Decode returns a document as UTF-8. The byte order mark decides, then the charset
// of contentType, then the XML declaration (RFC 7303). As labels are often stale,
// one is passed over if the bytes plainly are, or plainly are not, UTF-8.
func Decode(body []byte, contentType string) string {
	enc := wideEncoding(body)
	if enc == nil && !bytes.HasPrefix(body, []byte(byteOrderMark)) && !plainlyUTF8(body) {
		enc = labelled(body, contentType)
	}
	if enc != nil {
		body, _ = enc.NewDecoder().Bytes(body) // decoders replace what they cannot read
	}
	return strings.TrimLeft(mend(body), byteOrderMark)
}

const byteOrderMark = "\ufeff"

// wideEncoding knows UTF-16 and UTF-32 by their mark or by how they spell "<".
func wideEncoding(body []byte) encoding.Encoding {
	switch head := string(body[:min(len(body), 4)]); {
	case head == "\xff\xfe\x00\x00" || head == "<\x00\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case head == "\x00\x00\xfe\xff" || head == "\x00\x00\x00<":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "<\x00"):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case strings.HasPrefix(head, "\xfe\xff") || strings.HasPrefix(head, "\x00<"):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// plainlyUTF8 is false for ASCII, which may be a 7-bit encoding such as ISO-2022-JP.
func plainlyUTF8(body []byte) bool {
	return utf8.Valid(body) && utf8.RuneCount(body) < len(body)
}

var declaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)
})

// labelled returns the first legacy encoding that header or declaration names, or nil.
func labelled(body []byte, contentType string) encoding.Encoding {
	_, params, _ := mime.ParseMediaType(contentType)
	labels := []string{params["charset"]}
	if m := declaration().FindSubmatch(body[:min(len(body), 1024)]); m != nil {
		labels = append(labels, string(m[1]))
	}
	for _, label := range labels {
		if enc, name := charset.Lookup(label); enc != nil && !strings.HasPrefix(name, "utf-") && name != "replacement" {
			return enc
		}
	}
	return nil
}

// mend reads stray bytes as windows-1252, which is what gets pasted into UTF-8 templates.
func mend(body []byte) string {
	if utf8.Valid(body) {
		return string(body)
	}
	var out strings.Builder
	for len(body) > 0 {
		r, size := utf8.DecodeRune(body)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(body[0])
		}
		out.WriteRune(r)
		body = body[size:]
	}
	return out.String()
}
