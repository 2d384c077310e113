package crawl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"freshet/crawl/internal/extract"
	"freshet/internal/inorder"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// maxFileBytes bounds a local file, after gzip is undone, and a line of an import.
const maxFileBytes = 64 << 20

var errFileTooLarge = fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)

// ReadFolder reads the HTML, PDF and text files under dir, on all cores, as if the
// folder were served at base to a crawler named agent.
func ReadFolder(ctx context.Context, dir, base, agent string) iter.Seq[Imported] {
	type file struct {
		name string // within dir, with slashes
		err  error
	}
	files := func(yield func(file) bool) {
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err == nil && entry.IsDir() && name != "." && isUnpublished(entry.Name()):
				return fs.SkipDir
			case err == nil && (entry.IsDir() || !isDocument(entry.Name())):
				return nil
			case !yield(file{name, err}):
				return fs.SkipAll
			}
			return nil
		})
	}
	return inorder.Map(files, importAhead, func(f file) Imported {
		place := filepath.Join(dir, filepath.FromSlash(f.name))
		if f.err != nil {
			return Imported{Place: place, Err: withoutPath(f.err)}
		}
		address, err := weburl.Normalize(strings.TrimSuffix(base, "/") + (&url.URL{Path: "/" + f.name}).EscapedPath())
		if err != nil {
			return Imported{Place: place, Err: err}
		}
		return importFile(ctx, place, address, agent)
	})
}

// isUnpublished knows hidden names, and the folder in which Sphinx keeps a text copy of every page.
func isUnpublished(name string) bool {
	return strings.HasPrefix(name, ".") || name == "_sources" || name == "__MACOSX"
}

func isDocument(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".html", ".htm", ".xhtml", ".pdf", ".txt", ".md":
		return !isUnpublished(name) && name != "robots.txt"
	}
	return false
}

func importFile(ctx context.Context, name, address, agent string) Imported {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return Imported{Place: name, Err: errors.New("it is not an ordinary file")}
	}
	body, err := readLocalFile(name)
	if err != nil {
		return Imported{Place: name, Err: err}
	}
	doc, err := extract.Read(ctx, extract.Input{URL: address, Body: body, Agent: agent})
	switch {
	case err != nil:
		return Imported{Place: name, Err: err}
	case doc.NoIndex:
		return Imported{Place: name, URL: address, Out: page.NoIndex}
	case doc.Refresh != nil && doc.Refresh.Delay == 0:
		return Imported{Place: name, URL: address, Out: page.Moved}
	}
	return imported(name, address, doc.Content)
}

func readLocalFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer f.Close()
	var body bytes.Buffer
	if info, err := f.Stat(); err == nil {
		body.Grow(int(min(info.Size(), maxFileBytes)) + bytes.MinRead)
	}
	if _, err := body.ReadFrom(io.LimitReader(f, maxFileBytes+1)); err != nil {
		return nil, withoutPath(err)
	}
	if body.Len() > maxFileBytes {
		return nil, errFileTooLarge
	}
	return body.Bytes(), nil
}

// withoutPath is for a message that names the file already.
func withoutPath(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err
	}
	return err
}
