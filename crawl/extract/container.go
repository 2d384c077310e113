package extract

import (
	"bytes"
	"context"
	"strings"

	"freshet/crawl/extract/internal/zipxml"
)

// Many formats begin alike, because each is a ZIP archive, or an OLE file as Office wrote them before 2007.
const (
	zipMagic = "PK\x03\x04"
	oleMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
)

// formatInZip returns the format whose parts an archive has, if there is one.
func formatInZip(ctx context.Context, body []byte) (Format, bool, error) {
	archive, err := zipxml.Open(ctx, body)
	if err != nil {
		return Format{}, false, err
	}
	declared, ok := byMediaType(archive.MediaType())
	if ok && declared.magic == zipMagic {
		return declared, true, nil
	}
	format, ok := findFormat(func(f Format) bool { return f.magic == zipMagic && f.part != "" && archive.HasUnder(f.part) })
	return format, ok, nil
}

// formatInOLE prefers the format that the file's name or type claims, since it may have another's file embedded in it.
func formatInOLE(body []byte, claimed Format) (Format, bool, error) {
	hasStream := func(name string) bool { // the directory has the names in UTF-16
		return bytes.Contains(body, []byte(strings.Join(strings.Split(name, ""), "\x00")+"\x00\x00\x00"))
	}
	switch {
	case hasStream("EncryptedPackage"): // how Office keeps a .docx or the like that has a password
		return Format{}, false, zipxml.ErrLocked
	case claimed.magic == oleMagic:
		return claimed, true, nil
	}
	format, ok := findFormat(func(f Format) bool { return f.magic == oleMagic && hasStream(f.part) })
	return format, ok, nil
}
