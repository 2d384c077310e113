// Package zipxml reads the formats that are a ZIP archive of XML parts, as a stream and within limits on size, depth and time.
//
// The first error ends all reading and is kept, so that a reader can walk its parts and ask Err once.
package zipxml

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"

	"freshet/internal/i18n"
)

const (
	maxEntries = 50_000
	// maxUnpacked is for all the parts that are read. Pictures are not among them.
	maxUnpacked = 256 << 20
	// A part of more than smallPart bytes may be maxRatio times its packed size. Office programs stay under a third of that.
	smallPart, maxRatio = 4 << 20, 300
	maxTime             = 30 * time.Second
)

// The reasons for which a file is refused.
var (
	ErrDamaged  = i18n.NewError("read.file_damaged")
	ErrLocked   = i18n.NewError("read.file_locked")
	ErrExplodes = i18n.NewError("read.file_explodes")
	errSlow     = i18n.NewError("read.file_slow", "limit", maxTime.String())
)

// Archive is an open file.
type Archive struct {
	ctx      context.Context
	deadline time.Time
	// parts are keyed by their names in lower case, since Office ignores case in them.
	parts    map[string]*zip.File
	unpacked uint64
	err      error
}

// Open reads an archive's directory.
func Open(ctx context.Context, body []byte) (*Archive, error) {
	if bytes.Count(body, []byte("PK\x01\x02")) > maxEntries {
		return nil, ErrExplodes
	}
	r, err := zip.NewReader(bytes.NewReader(body), int64(len(body)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is written to a disk
		return nil, ErrDamaged
	}
	r.RegisterDecompressor(zip.Deflate, flate.NewReader)
	a := &Archive{ctx: ctx, deadline: time.Now().Add(maxTime), parts: map[string]*zip.File{}}
	for _, f := range r.File {
		a.parts[key(f.Name)] = f
	}
	return a, nil
}

func key(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToLower(strings.ReplaceAll(name, `\`, "/"))
}

// Resolve returns the name of the part that a reference in another part leads to.
func Resolve(from, reference string) string {
	if !strings.HasPrefix(reference, "/") {
		reference = path.Join(path.Dir(from), reference)
	}
	return strings.TrimPrefix(path.Clean(reference), "/")
}

// Has reports whether there is a part of that name.
func (a *Archive) Has(name string) bool { return a.parts[key(name)] != nil }

// HasUnder reports whether there is a part in a folder, whose name is in lower case.
func (a *Archive) HasUnder(folder string) bool {
	for name := range a.parts {
		if strings.HasPrefix(name, folder+"/") {
			return true
		}
	}
	return false
}

// MediaType returns what an OpenDocument or EPUB file says that it is.
func (a *Archive) MediaType() string {
	if !a.Has("mimetype") {
		return ""
	}
	declared, _ := io.ReadAll(io.LimitReader(a.Reader("mimetype"), 200)) // Err has the error
	return string(bytes.TrimSpace(declared))
}

// Lenient returns a copy of the archive whose errors are its own, for a part that the text can do without.
func (a *Archive) Lenient() *Archive { return new(*a) }

// Err returns the first error.
func (a *Archive) Err() error { return a.err }

// Fail ends the reading with an error, unless it is nil or one came before.
func (a *Archive) Fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// Reader returns a part's content. A part that is missing or too large fails the archive before any of it is unpacked.
func (a *Archive) Reader(name string) io.Reader {
	const encrypted = 1
	part := &partReader{archive: a}
	// Package zip refuses a part that is longer than it declares.
	switch f := a.parts[key(name)]; {
	case f == nil:
		a.Fail(ErrDamaged)
	case f.Flags&encrypted != 0:
		a.Fail(ErrLocked)
	case f.UncompressedSize64 > maxUnpacked-a.unpacked, f.UncompressedSize64 > smallPart && f.UncompressedSize64/maxRatio > f.CompressedSize64:
		a.Fail(ErrExplodes)
	case a.err == nil:
		a.unpacked += f.UncompressedSize64
		var err error
		if part.content, err = f.Open(); err != nil {
			a.Fail(ErrDamaged)
		}
	}
	return part
}

type partReader struct {
	archive *Archive
	content io.Reader
}

func (r *partReader) Read(p []byte) (int, error) {
	a := r.archive
	if a.Fail(a.ctx.Err()); time.Now().After(a.deadline) {
		a.Fail(errSlow)
	}
	if a.err != nil {
		return 0, a.err
	}
	n, err := r.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		a.Fail(ErrDamaged)
	}
	return n, err
}
